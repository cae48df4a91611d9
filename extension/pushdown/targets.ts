// Finds the tables of a query that a WHERE clause restricts.
import { type CommonTable, descendants, type Expression, fold, hasOnly, type QueryNode, type TableRef } from './ast.js';
import { combine, type Filter, filterOf, mapComparisons } from './filter.js';

/** The functions that take a filter, as the alternatives of a pattern. */
export const FILTERED = 'read_sstables|sstable_cells|sstable_changes|sstable_partition_stats';
export const isFiltered = (name = ''): boolean => FILTERED.split('|').includes(name);

/** A call of such a function, or a name that may be a view of one, with a filter on its own columns. */
export interface Target {
  readonly table: TableRef;
  readonly filter: Filter;
}

const PLAIN_FUNCTIONS = new RegExp(`^(${FILTERED}|read_(parquet|csv|json)|range|generate_series|unnest)$`);

const nameOf = (table: TableRef): string | undefined => (table.function ?? table).qualified_name?.path?.map(fold).at(-1);

/** The tables under a join whose rows can be dropped early. Joins by position or by nearness pair the rest differently. */
function joinedTables(table: TableRef): TableRef[] {
  if (table.sample || table.column_name_alias || table.at_clause) return [];
  if (table.type !== 'JOIN') return [table];
  if (table.alias || !/^(REGULAR|CROSS|NATURAL)$/.test(table.ref_type!)) return [];
  if (/^(SEMI|ANTI)$/.test(table.join_type!)) return joinedTables(table.left!);
  return /^(INNER|LEFT|RIGHT|FULL|OUTER)$/.test(table.join_type!) ? [table.left!, table.right!].flatMap(joinedTables) : [];
}

/** Whether USING or NATURAL can make one column of this name from two tables. */
const isShared = (table: TableRef, column: string): boolean =>
  table.type === 'JOIN' &&
  (table.ref_type === 'NATURAL' ||
    table.using_columns?.map(fold).includes(column) ||
    [table.left!, table.right!].some((side) => isShared(side, column)));

/** The part of `filter` that still holds inside a subquery, if that only picks columns and rows of one table. */
function through(node: QueryNode, filter: Filter): Filter | undefined {
  const isPlain = hasOnly(node, ['cte_map', 'select_list', 'from_table', 'where_clause', 'aggregate_handling']);
  if (!isPlain || node.aggregate_handling !== 'STANDARD_HANDLING' || node.from_table?.type === 'JOIN') return undefined;
  const items = node.select_list ?? [];
  const [first] = items as (Expression & { columns?: boolean })[];
  if (items.length === 1 && first?.class === 'STAR') return hasOnly(first, ['columns']) && !first.columns ? filter : undefined;
  const names = new Set(
    items.flatMap(({ alias, column_names }) => (!alias && column_names?.length === 1 ? fold(column_names[0]!) : [])),
  );
  if (names.size < items.length) return undefined;
  return mapComparisons(filter, (comparison) => (names.has(comparison.column[0]!) ? comparison : undefined));
}

export function findTargets(query: object): Target[] {
  const everything = descendants(query) as (QueryNode & TableRef & Expression)[];
  const commonTables = everything.flatMap(({ cte_map }) => cte_map?.map ?? []);
  const uses = everything.filter(({ type }) => type === 'BASE_TABLE').map(nameOf);
  // A function such as query_table can use a CTE by its name in a string.
  const hidesUses = everything.some((node) => node.type === 'TABLE_FUNCTION' && !PLAIN_FUNCTIONS.test(nameOf(node) ?? ''));
  // An expression with no alias gives its text to its column as a name, so nothing in it may be rewritten.
  const rewritable = new Set(descendants(query, (node, field) => field === 'select_list' && !(node as Expression).alias));
  const filters = new Map<TableRef, Filter>();

  function restrictNamed(table: TableRef, name: string, filter: Filter, entered: readonly CommonTable[]): void {
    const [definition, another] = commonTables.filter(({ key }) => fold(key) === name);
    if (!definition) {
      // A reference such as keyspace.table.column would not find the call that replaces a view.
      const isSpelledOut = everything.some(({ column_names }) => column_names?.slice(1, -1).map(fold).includes(name));
      if (!isSpelledOut) filters.set(table, combine('and', [filters.get(table), filter])!);
      return;
    }
    const isOnlyUse = !another && uses.indexOf(name) === uses.lastIndexOf(name) && table.qualified_name!.path.length === 1;
    if (!isOnlyUse || hidesUses || definition.value.aliases || entered.includes(definition)) return;
    restrict(definition.value.query_node, through(definition.value.query_node, filter), [...entered, definition]);
  }

  function restrict({ from_table: from }: QueryNode, whole: Filter | undefined, entered: readonly CommonTable[]): void {
    for (const table of from && whole ? joinedTables(from) : []) {
      const name = nameOf(table);
      const filter = mapComparisons(whole, (comparison) => {
        const [first, second, third] = comparison.column as [string, string?, string?];
        if (second === undefined) return isShared(from!, first) ? undefined : comparison;
        return third === undefined && first === fold(table.alias ?? name ?? '') ? { ...comparison, column: [second] } : undefined;
      });
      if (!filter) continue;
      if (table.subquery) restrict(table.subquery.node, through(table.subquery.node, filter), entered);
      else if (table.type === 'BASE_TABLE') restrictNamed(table, name!, filter, entered);
      else if (isFiltered(name) && table.with_ordinality === 'WITHOUT_ORDINALITY') {
        filters.set(table, combine('and', [filters.get(table), filter])!);
      }
    }
  }

  for (const node of everything) if (node.type === 'SELECT_NODE' && !node.sample) restrict(node, filterOf(node.where_clause), []);
  return [...filters].filter(([table]) => rewritable.has(table)).map(([table, filter]) => ({ table, filter }));
}
