import type { View } from '../../assembly/abi.js';
import { type OutputColumn, tableColumns } from '../../src/columns/output-columns.js';
import { type ReadOptions, STORED_PARAMETERS } from '../../src/options.js';
import { openTable } from '../../src/source/open-table.js';
import { FILTER_PARAMETER, type Filtered, pushedPartitions } from '../pushdown/slices.js';
import type { TableFunction } from '../table-function.js';
import { tableRelation } from './read-sstables.js';

/** A function that shows what a table's files store. `columnsOf` is given the table's own columns. */
export const storedView = (
  name: string,
  view: View,
  columnsOf: (table: readonly OutputColumn[]) => readonly OutputColumn[],
): TableFunction<Filtered<ReadOptions>> => ({
  name,
  parameters: [...STORED_PARAMETERS, FILTER_PARAMETER],
  bind([source], { [FILTER_PARAMETER]: filter, ...options }) {
    const table = openTable(source!, options);
    const columns = columnsOf(tableColumns(table.schema, options));
    return tableRelation(table, { ...options, slices: pushedPartitions(filter, table.schema, columns) }, view, columns);
  },
});
