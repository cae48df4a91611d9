-- Which replica disagrees? The writes and deletions in force that fewer replicas hold than should.
--   source              a glob or list of every node's directory of the table
--   node_pattern        a regular expression that finds the node's name in a file's path, such as node\d+
--   replication_factor  how many nodes should hold each partition
-- Of equal copies of a write, one is 'live' and the rest 'overwritten'. Counters are compared by their sums.
SET VARIABLE replicas = coalesce(getvariable('replication_factor')::INTEGER, error('Set the variable replication_factor.'));
CREATE OR REPLACE TEMP MACRO node_of(path) AS coalesce(
  nullif(regexp_extract(path, getvariable('node_pattern')), ''),
  error('Set the variable node_pattern to find the name of the node in ' || path));
SELECT
  * EXCLUDE (status, file_name, deleted_at),
  list_sort(list(DISTINCT node_of(file_name))) AS held_by
FROM sstable_cells(getvariable('source'))
GROUP BY ALL
HAVING bool_or(status = 'live') AND len(held_by) < getvariable('replicas')
ORDER BY ALL;
