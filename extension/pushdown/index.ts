import type { DuckDBConnection, DuckDBPreparedStatement } from '@duckdb/node-api';
import { messageOf } from '../../src/errors.js';
import { pushDown } from './rewrite.js';
import { FILTERED } from './targets.js';
import type { Query } from './text.js';

const NAMES_ONE = new RegExp(FILTERED, 'i');
const FIND_VIEW = `FROM duckdb_views() WHERE NOT internal AND regexp_matches(sql, '(${FILTERED})[(]') LIMIT 1`;

/** Gives the SQL to run in place of `sql`. `runsLater` is for a prepared statement, by when a view may have been replaced. */
export type Rewrite = (sql: string, runsLater?: boolean) => Promise<string>;

/** Every statement of the connection must pass through the result, in order. `run` is the connection's own. */
export function rewriter(run: DuckDBConnection['run']): Rewrite {
  const query: Query = async (sql) => (await run(sql)).getRows();
  /** Whether any view reads SSTables, if that is known. Without one, other queries cost nothing. */
  let hasViews: boolean | undefined;

  async function rewrite(sql: string, runsLater: boolean): Promise<string> {
    if (NAMES_ONE.test(sql)) return pushDown(sql, query, !runsLater && hasViews !== false);
    if (runsLater) return sql;
    hasViews ??= (await query(FIND_VIEW)).length > 0;
    return hasViews ? pushDown(sql, query, true) : sql;
  }

  return async (sql, runsLater = false) => {
    try {
      return /where/i.test(sql) ? await rewrite(sql, runsLater) : sql;
    } catch (error) {
      // Whatever stops these queries, such as an aborted transaction, is for the statement itself to report.
      if (/^INTERRUPT/i.test(messageOf(error))) throw error;
      return sql;
    } finally {
      if (/\b(view|attach|import)\b/i.test(sql)) hasViews = undefined;
    }
  };
}

/** With a parameter in a scan's arguments, DuckDB binds only once it has the values. The user's own text describes it until then. */
export async function prepareRewritten(
  prepare: DuckDBConnection['prepare'],
  rewrite: Rewrite,
  sql: string,
): Promise<DuckDBPreparedStatement> {
  const rewritten = await rewrite(sql, true);
  const described = await prepare(sql);
  if (rewritten === sql) return described;
  const prepared = await prepare(rewritten);
  const destroy = prepared.destroySync.bind(prepared);
  for (const name of ['parameterType', 'parameterTypeId', 'columnName', 'columnType', 'columnTypeId'] as const) {
    Object.assign(prepared, { [name]: described[name].bind(described) });
  }
  prepared.destroySync = () => {
    described.destroySync();
    destroy();
  };
  return Object.defineProperty(prepared, 'columnCount', { value: described.columnCount });
}
