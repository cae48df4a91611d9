// read_sstables() among the rest of SQL: clocks, reruns, concurrency and cleaning up.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DuckDBInstance } from '@duckdb/node-api';
import { connect, register } from 'sstable-sql';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { connect as connectFromSource, sessionOf } from '../../extension/connect.js';
import { scyllaTable } from '../schema/scylla-files.js';
import { recordedTable, sqlText } from '../support/recordings.js';
import { queryRows, unordered } from '../support/rows.js';

const connection = await connect();
const scratch = mkdtempSync(join(tmpdir(), 'sstable-sql-'));
afterAll(() => rmSync(scratch, { recursive: true }));
afterEach(() => vi.restoreAllMocks());

// Shortly before it was recorded, one row was written with a TTL of 1 second and one with 900,000.
const expiring = recordedTable('5.0-oa', 'compacted');
const unclocked = `read_sstables(${sqlText(expiring.directories[0])}, schema := ${sqlText(expiring.schema)})`;
const [BEFORE, AFTER] = [expiring.now * 1000, (expiring.now + 900_000) * 1000];

// Large enough for the workers: 400 rows of 100 kB in one partition.
const rows = Array.from({ length: 400 }, (_, c) => ({
  clustering: [c],
  marker: 1,
  cells: [{ at: 1, value: Buffer.alloc(100_000, c) }],
}));
const header = { clustering: ['Int32Type'], regulars: { v: 'BytesType' } };
const largePath = scyllaTable(scratch, { header, partitions: [{ key: 1, rows }] });
const large = `read_sstables(${sqlText(largePath)}, schema := 'CREATE TABLE t (k int, c int, v blob, PRIMARY KEY (k, c))')`;
const LARGE_SUM = [[String((399 * 400) / 2), '40000000']];
const sumOfLarge = `SELECT sum(c), sum(octet_length(v)) FROM ${large}`;

test('a later query sees an expiry, also where it reruns a view or a prepared statement', async () => {
  const clock = vi.spyOn(Date, 'now').mockReturnValue(BEFORE);
  await connection.run(`CREATE VIEW expiring AS FROM ${unclocked}`);
  const prepared = await connection.prepare(`SELECT count(*) FROM ${unclocked}`);
  const counts = async () => [
    (await queryRows(connection, `SELECT count(*) FROM ${unclocked}`))[0][0],
    (await queryRows(connection, 'SELECT count(*) FROM expiring'))[0][0],
    String((await prepared.runAndReadAll()).getRows()[0][0]),
  ];
  expect(await counts()).toEqual(['1', '1', '1']);
  expect(await counts()).toEqual(['1', '1', '1']);
  clock.mockReturnValue(AFTER);
  expect(await counts()).toEqual(['0', '0', '0']);
});

test('the clock is fixed when a query starts, for all of its scans', async () => {
  vi.spyOn(Date, 'now').mockReturnValueOnce(BEFORE).mockReturnValue(AFTER);
  expect(await queryRows(connection, `SELECT count(*) FROM ${unclocked} a JOIN ${unclocked} b USING (k)`)).toEqual([['1']]);
});

test.each([
  ['to_timestamp(SECONDS)', '1'],
  ["'2020-01-01'", '2'],
  ["DATE '2100-01-01'", '0'],
  ["TIMESTAMP '2100-01-01 00:00:00'", '0'],
  ["'2100-01-01T02:00:00.5+02:00'", '0'],
])('now := %s', async (moment, count) => {
  const call = `${unclocked.slice(0, -1)}, now := ${moment.replace('SECONDS', expiring.now)})`;
  expect(await queryRows(connection, `SELECT count(*) FROM ${call}`)).toEqual([[count]]);
});

test('files of the same name in two directories are told apart', async () => {
  const [a, b] = ['newest_cell_wins', 'row_liveness'].map((name) => recordedTable('5.0-oa', name));
  expect(readdirSync(a.directories[0])).toEqual(expect.arrayContaining(['oa-1-big-Data.db']));
  expect(readdirSync(b.directories[0])).toEqual(expect.arrayContaining(['oa-1-big-Data.db']));
  const both = await queryRows(connection, `FROM ${a.sql()} UNION ALL FROM ${b.sql()}`);
  expect(unordered(both)).toEqual(unordered([...a.rows, ...b.rows]));

  const one = (key) => scyllaTable(scratch, { header: {}, partitions: [{ key, rows: [{ marker: 1 }] }] });
  const merged = `read_sstables([${[one(1), one(2)].map(sqlText)}], schema := 'CREATE TABLE t (k int PRIMARY KEY)')`;
  expect(await queryRows(connection, `FROM ${merged} ORDER BY k`)).toEqual([[1], [2]]);
});

test('eight queries at once finish, on one connection or on eight', async () => {
  const eight = await Promise.all(Array.from({ length: 8 }, () => connect()));
  for (const connections of [eight, Array(8).fill(connection)]) {
    expect(await Promise.all(connections.map((each) => queryRows(each, sumOfLarge)))).toEqual(Array(8).fill(LARGE_SUM));
  }
});

test('two scans can be joined', async () => {
  const sql = `SELECT count(*), sum(b.c) FROM ${large} a JOIN ${large} b ON a.c = b.c + 1 AND a.v <> b.v`;
  expect(await queryRows(connection, sql)).toEqual([['399', String((398 * 399) / 2)]]);
});

test('LIMIT stops the workers and closes the files', async () => {
  const watched = await connectFromSource();
  const session = sessionOf(watched);
  await watched.run(sumOfLarge);
  const descriptors = readdirSync('/dev/fd').length;
  for (const run of [(sql) => watched.runAndReadAll(sql), (sql) => watched.streamAndReadAll(sql)]) {
    session.resetProgress();
    expect((await run(`SELECT v FROM ${large} LIMIT 1`)).currentRowCount).toBe(1);
    expect(session.scans).toEqual([]);
    expect(session.progress.bytes).toBeLessThan(20_000_000);
    expect(readdirSync('/dev/fd').length).toBe(descriptors);
  }
});

test("scans follow DuckDB's threads setting", async () => {
  const watched = await connectFromSource(undefined, { threads: '3' });
  expect(sessionOf(watched).threads).toBe(3);
  await watched.run('SET threads = 1');
  expect(await queryRows(watched, sumOfLarge)).toEqual(LARGE_SUM);
  expect(sessionOf(watched).threads).toBe(1);
});

test("register() adds the functions to each of an application's connections", async () => {
  const instance = await DuckDBInstance.create();
  for (const own of [await instance.connect(), await instance.connect()]) {
    await register(own);
    await register(own);
    expect(await queryRows(own, sumOfLarge)).toEqual(LARGE_SUM);
    expect(await queryRows(own, 'SELECT timeuuid_timestamp(NULL)')).toEqual([[null]]);
  }
  expect(await queryRows(await instance.connect(), sumOfLarge)).toEqual(LARGE_SUM);
});

test.each([
  ['read_sstables(NULL)', /cannot be NULL/],
  ['read_sstables(42)', /must be a path or URL/],
  ["read_sstables('no/such/place')", /no\/such\/place/],
  [`${large.slice(0, -1)}, keys := NULL)`, /"keys" is NULL/],
  [`${large.slice(0, -1)}, now := 1700000000)`, /to_timestamp\(1700000000\)/],
  [`${large.slice(0, -1)}, now := 1700000000000)`, /milliseconds.*make_timestamptz\(1700000000000 \* 1000\)/],
  [`${large.slice(0, -1)}, as_of := 1700000000000000)`, /microseconds.*make_timestamptz\(1700000000000000\)/],
  [`${large.slice(0, -1)}, types := 'BLOB')`, /"types" must be/],
  [`${large.slice(0, -1)}, colour := 'red')`, /colour/],
])('the connection works after the error of %s', async (call, message) => {
  await expect(connection.run(`FROM ${call}`)).rejects.toThrow(message);
  expect(await queryRows(connection, sumOfLarge)).toEqual(LARGE_SUM);
});

test('a program exits by itself, even with a scan left unfinished', () => {
  const program = `
    import { connect, scan } from 'sstable-sql';
    const connection = await connect();
    await connection.run(${JSON.stringify(`FROM ${large} LIMIT 1`)});
    const { value } = await scan(${JSON.stringify(largePath)}).next();
    console.log(value.numRows > 0);`;
  expect(String(execFileSync(process.execPath, ['--input-type=module', '-e', program], { timeout: 60_000 }))).toBe('true\n');
});

test('the macros', async () => {
  // The example of RFC 9562, appendix A.1: 22 February 2022, 19:22:22 UTC.
  const sql = `SELECT epoch(timeuuid_timestamp('c232ab00-9414-11ec-b3c8-9f6bdeced846'::UUID)), timeuuid_timestamp(uuidv4()),
    duration_to_interval({months: 14, days: 3, nanoseconds: 14400000005999})::VARCHAR`;
  expect(await queryRows(connection, sql)).toEqual([[1645557742, null, '1 year 2 months 3 days 04:00:00.000005']]);
});

test('a scan that starts before there are workers hands over to them with no row lost or repeated', () => {
  const output = execFileSync(process.execPath, ['dist/cli.js', 'query', '--format', 'csv', sumOfLarge]);
  expect(String(output).split('\n')[1]).toBe(String(LARGE_SUM));
});
