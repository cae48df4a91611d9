import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { connect, scan } from 'sstable-sql';
import { afterAll, expect, test } from 'vitest';
import { planScan } from '../../src/scan/plan.js';
import { ScanRun } from '../../src/scan/run.js';
import { openTable } from '../../src/source/open-table.js';
import { scyllaTable } from '../schema/scylla-files.js';
import { u32 } from '../support/assemble.js';
import { sqlText } from '../support/recordings.js';
import { queryRows } from '../support/rows.js';

const scratch = mkdtempSync(join(tmpdir(), 'sstable-sql-'));
afterAll(() => rmSync(scratch, { recursive: true }));

test("a static compact table's file may hold only partition deletions, and so name no column", async () => {
  const directory = scyllaTable(scratch, { header: { clustering: ['UTF8Type'] }, partitions: [{ key: 1, deleted: 5 }] });
  const source = `${sqlText(directory)}, schema := 'CREATE TABLE t (k int PRIMARY KEY, v text) WITH COMPACT STORAGE'`;
  const connection = await connect();
  expect(await queryRows(connection, `FROM read_sstables(${source})`)).toEqual([]);
  expect(await queryRows(connection, `SELECT kind FROM sstable_cells(${source})`)).toEqual([['partition_deletion']]);
});

test('closing the connection closes its database', async () => {
  const path = join(scratch, 'closed.duckdb');
  const connection = await connect(path);
  await connection.run('CREATE TABLE t AS SELECT 1');
  expect(existsSync(`${path}.wal`)).toBe(true);
  connection.closeSync();
  expect(existsSync(`${path}.wal`)).toBe(false);
});

test('start() is refused where it would wait for ever', async () => {
  const directory = scyllaTable(scratch, { header: {}, partitions: [{ key: 1, rows: [{ marker: 1 }] }] });
  const sql = `FROM read_sstables(${sqlText(directory)}, schema := 'CREATE TABLE t (k int PRIMARY KEY)')`;
  const connection = await connect();
  await expect(connection.startThenReadAll(sql)).rejects.toThrow(/Use run\(\) or stream\(\)/);
  const prepared = await connection.prepare(sql);
  expect(() => prepared.startStream()).toThrow(/Use run\(\) or stream\(\)/);
  expect((await prepared.streamAndReadAll()).getRows()).toEqual([[1]]);
  expect((await connection.streamAndReadAll(sql)).getRows()).toEqual([[1]]);
  expect((await connection.startThenReadAll('SELECT 2')).getRows()).toEqual([[2]]);
});

test('start() is also refused with a parameter, through a macro, and for an extracted statement', async () => {
  const connection = await connect();
  const source = 'examples/shop/orders';
  const refusal = /Use run\(\) or stream\(\)/;
  expect((await connection.startThenReadAll('FROM range($1)', [1])).getRows()).toEqual([[0n]]);
  await expect(connection.start('FROM Read_SSTables ($1)', [source])).rejects.toThrow(refusal);
  const prepared = await connection.prepare('SELECT count(*)::INT FROM sstable_metadata($1) WHERE false');
  prepared.bind([source]);
  expect(() => prepared.start()).toThrow(refusal);
  expect((await prepared.runAndReadAll()).getRows()).toEqual([[0]]);
  const extracted = await (await connection.extractStatements(`FROM read_sstables('${source}')`)).prepare(0);
  expect(() => extracted.startStream()).toThrow(refusal);
  await connection.run('CREATE MACRO cells(source) AS TABLE FROM sstable_cells(source)');
  await expect(connection.startStream('FROM cells($1)', [source])).rejects.toThrow(refusal);
});

test('a moment past the range of timestamps is before or after every write', async () => {
  const count = (moment) =>
    queryRows(connection, `SELECT count(*)::INT FROM read_sstables('examples/shop/orders', as_of := ${moment})`);
  const connection = await connect();
  for (const moment of ["'infinity'::DATE", "'infinity'::TIMESTAMPTZ", "'300000-01-01'::DATE"])
    expect(await count(moment)).toEqual([[3]]);
  for (const moment of ["'-infinity'::DATE", "'-infinity'::TIMESTAMPTZ"]) expect(await count(moment)).toEqual([[0]]);
});

test('the first rows of a column that is all NULL do not wait for the rest', () => {
  const rows = Array.from({ length: 1000 }, (_, c) => ({ clustering: [c], marker: 1 }));
  const directory = scyllaTable(scratch, { header: { clustering: ['Int32Type'] }, partitions: [{ key: 1, rows }] });
  const table = openTable(directory, { schema: 'CREATE TABLE t (k int, c int, v text, PRIMARY KEY (k, c))' });
  const files = table.open();
  const plan = planScan(table.schema, files, { columns: ['v'], batch_rows: 1 });
  const run = new ScanRun(plan, { layout: 'vectors', ordered: false, threads: 1, inline: true });
  const sizes = [];
  for (let batch = run.nextSync(); batch; batch = run.nextSync()) sizes.push(batch.rows);
  files.release();
  expect(sizes[0]).toBeLessThan(200);
  expect(sizes.reduce((sum, size) => sum + size)).toBe(1000);
});

/** 12,000 rows, each a list of one vector of 1 kB. */
function vectorLists() {
  const value = Buffer.concat([u32(1), u32(1024), Buffer.alloc(1024)]);
  const rows = Array.from({ length: 12_000 }, (_, c) => ({ clustering: [c], marker: 1, cells: [{ at: 1, value }] }));
  const header = { clustering: ['Int32Type'], regulars: { v: 'FrozenType(ListType(VectorType(FloatType,256)))' } };
  const schema = 'CREATE TABLE t (k int, c int, v frozen<list<vector<float, 256>>>, PRIMARY KEY (k, c))';
  return { directory: scyllaTable(scratch, { header, partitions: [{ key: 1, rows }] }), schema };
}

test('wide elements of lists count towards the 4 MB of a batch', async () => {
  const { directory, schema } = vectorLists();
  const sizes = [];
  for await (const { numRows } of scan(directory, { schema, splits: 1 })) sizes.push(numRows);
  expect(sizes.reduce((sum, rows) => sum + rows)).toBe(12_000);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(4096);
});

test('a query fails if its worker cannot start', () => {
  const { directory, schema } = vectorLists();
  const copy = mkdtempSync(join(scratch, 'package'));
  for (const name of ['dist', 'sql', 'package.json']) cpSync(name, join(copy, name), { recursive: true });
  symlinkSync(resolve('node_modules'), join(copy, 'node_modules'));
  writeFileSync(join(copy, 'dist/scan-worker.js'), 'throw new Error();');
  const sql = `SELECT count(v) FROM read_sstables(${sqlText(directory)}, schema := '${schema}')`;
  const { status, stderr } = spawnSync(process.execPath, [join(copy, 'dist/cli.js'), 'query', sql], { timeout: 100_000 });
  expect([status, String(stderr)]).toEqual([1, expect.stringContaining('A worker thread failed')]);
});
