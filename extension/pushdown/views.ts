import { quotedString } from '@duckdb/node-api';
import { sqlTokens } from '../statements.js';
import { fold } from './ast.js';
import { isFiltered } from './targets.js';
import { closingParenthesis, type Query } from './text.js';

/**
 * The call of a function with a filter that a name stands for, if it is certain to mean a view that is `SELECT *` of one.
 * A name that several schemas have is not resolved.
 */
export async function callBehind(path: readonly string[], query: Query): Promise<string | undefined> {
  const [name, schema, catalog] = path.map(quotedString).reverse();
  const is = (column: string, value: string | undefined) => (value ? `lower(${column}) = lower(${value})` : 'true');
  const named = catalog
    ? `${is('database_name', catalog)} AND ${is('schema_name', schema)}`
    : `${is('schema_name', schema)} OR ${is('database_name', schema)}`;
  const visible = catalog
    ? 'true'
    : `database_name IN (current_database(), 'temp') AND ${is('schema_name', schema ?? 'current_schema()')}`;
  const rows = await query(`
    SELECT name, sql, ${visible} FROM (
      SELECT database_name, schema_name, view_name AS name, sql FROM duckdb_views()
      UNION ALL SELECT database_name, schema_name, table_name, '' FROM duckdb_tables())
    WHERE ${is('name', name)} AND (${named})`);
  const [found, sql, isVisible] = (rows.length === 1 ? rows[0] : []) as [string?, string?, boolean?];
  if (!sql || !isVisible || fold(found!) !== fold(path.at(-1)!) || path.length > 3) return undefined;

  const tokens = [...sqlTokens(sql)].filter(({ text }) => text !== ';');
  const open = tokens.findIndex(({ text }) => text === '(');
  const head = tokens.slice(open - 5, open).map(({ text }) => text);
  const isCall = isFiltered(head.pop()) && head.join(' ') === 'AS SELECT * FROM';
  if (!isCall || closingParenthesis(tokens, open + 1) !== tokens.length - 1) return undefined;
  return sql.slice(tokens[open - 1]!.start, tokens.at(-1)!.start + 1);
}
