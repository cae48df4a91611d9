-- Why do this partition's rows read as they do? Every write and deletion that the files hold, oldest first.
--   source  the table
--   key     the partition key; one of several columns as JSON, such as ["eu", 7]
SELECT * EXCLUDE (write_time, file_name), make_timestamptz(write_time) AS written_at, parse_filename(file_name) AS file
FROM sstable_cells(getvariable('source'), keys := [getvariable('key')])
ORDER BY write_time, kind, column_name, path;
