import { CellsColumn, View } from '../../assembly/abi.js';
import { withOwnColumns } from '../../src/columns/output-columns.js';
import { isKey } from '../../src/schema/table-schema.js';
import { storedView } from './stored-view.js';

export const sstableCells = storedView('sstable_cells', View.Cells, (columns) => {
  const keys = columns.filter(({ source }) => isKey(source!));
  return withOwnColumns(keys, [
    ['kind', 'VARCHAR', CellsColumn.Kind],
    ['column_name', 'VARCHAR', CellsColumn.ColumnName],
    ['path', 'VARCHAR', CellsColumn.Path],
    ['value', 'VARCHAR', CellsColumn.Value],
    ['write_time', 'BIGINT', CellsColumn.WriteTime],
    ['ttl', 'INTEGER', CellsColumn.Ttl],
    ['expires_at', 'TIMESTAMPTZ', CellsColumn.ExpiresAt],
    ['deleted_at', 'TIMESTAMPTZ', CellsColumn.DeletedAt],
    ['inclusive', 'BOOLEAN', CellsColumn.Inclusive],
    ['status', 'VARCHAR', CellsColumn.Status],
    ['file_name', 'VARCHAR', CellsColumn.FileName],
  ]);
});
