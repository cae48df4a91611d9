import { Feed, StatsColumn, View } from '../../assembly/abi.js';
import { withOwnColumns } from '../../src/columns/output-columns.js';
import { storedView } from './stored-view.js';

export const sstablePartitionStats = storedView('sstable_partition_stats', View.PartitionStats, (columns) => {
  const keys = columns.filter(({ feed }) => feed === Feed.PartitionKey);
  return withOwnColumns(keys, [
    ['token', 'VARCHAR', StatsColumn.Token],
    ['size_bytes', 'BIGINT', StatsColumn.SizeBytes],
    ['row_count', 'BIGINT', StatsColumn.Rows],
    ['live_row_count', 'BIGINT', StatsColumn.LiveRows],
    ['tombstone_count', 'BIGINT', StatsColumn.Tombstones],
    ['sstable_count', 'BIGINT', StatsColumn.SSTables],
    ['partition_tombstones', 'BIGINT', StatsColumn.PartitionTombstones],
    ['range_tombstones', 'BIGINT', StatsColumn.RangeTombstones],
    ['row_tombstones', 'BIGINT', StatsColumn.RowTombstones],
    ['collection_tombstones', 'BIGINT', StatsColumn.CollectionTombstones],
    ['cell_tombstones', 'BIGINT', StatsColumn.CellTombstones],
    ['expired_cells', 'BIGINT', StatsColumn.ExpiredCells],
  ]);
});
