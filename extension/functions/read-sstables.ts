import { availableParallelism } from 'node:os';
import { View } from '../../assembly/abi.js';
import { type OutputColumn, outputColumns } from '../../src/columns/output-columns.js';
import { READ_PARAMETERS, type ReadOptions } from '../../src/options.js';
import { planScan, type ScanOptions } from '../../src/scan/plan.js';
import { warmUp } from '../../src/scan/pool.js';
import { openTable } from '../../src/source/open-table.js';
import type { Table } from '../../src/source/table.js';
import { FILTER_PARAMETER, type Filtered, pushedSlices } from '../pushdown/slices.js';
import { scanRelation } from '../scan-relation.js';
import type { Relation, TableFunction } from '../table-function.js';

/** One view of one table. */
export const tableRelation = (table: Table, options: ScanOptions, view: View, columns: readonly OutputColumn[]): Relation =>
  scanRelation({
    columns,
    estimatedRows: table.estimatedRows,
    open() {
      // A cluster is always read by workers. Two can start while its snapshot is taken.
      if (table.remote) warmUp(Math.min(2, availableParallelism()));
      return table.open();
    },
    plan: (files, selected, { threads, startedAt }) =>
      planScan(table.schema, files, { ...options, threads }, { startedAt, view, columns: selected }),
  });

export const readSSTables: TableFunction<Filtered<ReadOptions>> = {
  name: 'read_sstables',
  parameters: [...READ_PARAMETERS, FILTER_PARAMETER],
  bind([source], { [FILTER_PARAMETER]: filter, ...options }) {
    const table = openTable(source!, options);
    const columns = outputColumns(table.schema, options);
    return tableRelation(table, { ...options, slices: pushedSlices(filter, table.schema, columns) }, View.Rows, columns);
  },
};
