// The least time that the DuckDB binding needs for a table function's rows: this one decodes nothing, and hands over one
// of the real function's chunks again and again. A column of one value goes as a constant.
//
//   bench/replay.js SOURCE ROWS SQL       The SQL reads from replay().
import { DuckDBTableFunction, DuckDBTypeId } from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import { connect } from 'sstable-sql';

const ROWS = duckdb.vector_size();
const WIDTHS = { [DuckDBTypeId.BOOLEAN]: 1, [DuckDBTypeId.INTEGER]: 4, [DuckDBTypeId.VARCHAR]: 16, [DuckDBTypeId.UUID]: 16 };

const [source, rows, sql] = process.argv.slice(2);
const connection = await connect();
const sample = await connection.run(`FROM ${source} LIMIT ${10 * ROWS}`);
// Long strings point into this chunk, so it is kept.
const full = (await sample.fetchAllChunks()).find(({ rowCount }) => rowCount === ROWS);
const start = performance.now();

const columns = sample.columnTypes().map((type, i) => {
  const values = full.getColumnValues(i);
  if (values.every((value) => value === values[0] && (value === null || typeof value === 'string'))) {
    const value = values[0] === null ? duckdb.create_null_value() : duckdb.create_varchar(values[0]);
    const constant = duckdb.get_list_child(duckdb.create_list_value(type.toLogicalType().logical_type, [value]), 0);
    return (vector) => duckdb.vector_reference_value(vector, constant);
  }
  const original = duckdb.data_chunk_get_vector(full.chunk, i);
  const data = new Uint8Array(duckdb.vector_get_data(original, ROWS * (WIDTHS[type.typeId] ?? 8)));
  const validity = values.includes(null) && new Uint8Array(duckdb.vector_get_validity(original, ROWS / 8));
  return (vector) => {
    duckdb.copy_data_to_vector(vector, 0, data.buffer, 0, data.length);
    if (!validity) return;
    duckdb.vector_ensure_validity_writable(vector);
    duckdb.copy_data_to_vector_validity(vector, 0, validity.buffer, 0, validity.length);
  };
});

let left = Number(rows);
connection.registerTableFunction(
  DuckDBTableFunction.create({
    name: 'replay',
    supportsProjectionPushdown: true,
    bindFunction(info) {
      for (const [i, type] of sample.columnTypes().entries()) info.addResultColumn(sample.columnName(i), type);
    },
    initFunction(info) {
      info.setMaxThreads(64);
      info.setInitData(info.getColumnIndexes().map((i) => columns[i]));
    },
    mainFunction(info, { chunk }) {
      const count = Math.min(left, ROWS);
      left -= count;
      for (const [i, pour] of info.initData.entries()) pour(duckdb.data_chunk_get_vector(chunk, i));
      duckdb.data_chunk_set_size(chunk, count);
    },
  }),
);
await connection.run(sql);
console.log((performance.now() - start) / 1000);
