-- Which rows did a bad DELETE hide? Those that were there at one moment and are gone at a later one.
--   source  the table
--   before  a moment just before the DELETE; explain-partition.sql shows when that ran
--   after   a moment just after it
-- Values are spelled as CQL reads them, and tuples lose their field names, so that a line of JSON fits INSERT ... JSON.
SET VARIABLE as_cql = {
  'blob': 'VARCHAR', 'date': 'VARCHAR', 'decimal': 'VARCHAR', 'duration': 'VARCHAR', 'timestamp': 'VARCHAR', 'varint': 'VARCHAR'
};
SET VARIABLE columns = (
  SELECT {
    'key': list(column_name) FILTER (kind IN ('partition_key', 'clustering')),
    'casts': string_agg(format('"{0}"::{1} AS "{0}"',
      replace(column_name, '"', '""'), regexp_replace(replace(sql_type, 'STRUCT("_1"', 'TUPLE('), '"_\d+"', '', 'g')))
  }
  FROM sstable_schema(getvariable('source'), scalar_types := getvariable('as_cql'))
);
CREATE OR REPLACE TEMP MACRO rows_at(moment) AS TABLE
  SELECT *, row(*COLUMNS(getvariable('columns').key)) AS _key
  FROM read_sstables(getvariable('source'), as_of := moment, scalar_types := getvariable('as_cql'));
FROM query('SELECT ' || getvariable('columns').casts || $$
  FROM rows_at(getvariable('before')) ANTI JOIN rows_at(getvariable('after')) USING (_key)$$);
