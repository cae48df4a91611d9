import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listValue } from '@duckdb/node-api';
import { afterEach, expect, onTestFinished, test } from 'vitest';
import { attach } from '../../extension/attach.ts';
import { stems } from '../support/assemble.js';
import { recordedTable, sqlText, unpacked } from '../support/recordings.js';
import { unordered } from '../support/rows.js';
import { useConnection } from './support.js';

const db = useConnection();
const two = recordedTable('lookups', 'seek_two');
const T = two.sql();
const where = (test) => two.rows.filter(([a, b, c, d]) => test({ a, b, c, d: Number(d) }));
const EU = where(({ a, b }) => a === 'eu' && b === 1);
const KEY = "a = 'eu' AND b = 1";

afterEach(() => db.connection.run('RESET VARIABLE sstable_pushdown; RESET default_collation; RESET TimeZone'));

test.each([
  [`FROM ${T} WHERE ${KEY}`],
  [
    `/* é😀 */ select * from ${T.replace('read_sstables', '"READ_SSTABLES"').replace(/\)$/, ',)')} t where 1 = T.B and "a" = 'eu';`,
  ],
  [`FROM ${T} WHERE a = ? AND b = ?`, ['eu', 1]],
  [`FROM ${T} WHERE a = $2 AND b = $1::INT`, ['1', 'eu']],
  [`FROM ${T} WHERE a = $region AND b IN $numbers`, { region: 'eu', numbers: listValue([1, 5]) }],
  [`FROM ${T} WHERE a = 'e' || 'u' AND b = ANY([2 - 1]) AND length(v) > 0`],
  [`FROM ${T} WHERE (a, b) IN (('eu', 1), ('us', 7))`],
  [`FROM ${T} WHERE (${KEY}) OR (a = 'nowhere' AND b IN (0, 1, NULL))`],
  [`FROM (FROM ${T} WHERE a = 'eu') WHERE b = 1`],
  [`WITH w AS (SELECT a, b, c, d, v FROM ${T}) FROM w WHERE ${KEY}`],
  [`SELECT t.* FROM range(1) r LEFT JOIN ${T} t ON true WHERE t.a = 'eu' AND b = 1`],
  [`RESET TimeZone; FROM ${T} WHERE ${KEY} -- done`],
])('%# reads one partition', async (sql, values) => {
  expect(await db.read(sql, values)).toMatchObject({ rows: unordered(EU), scanned: EU.length });
});

test('clustering conditions narrow the rows, also on a descending column', async () => {
  const check = async (condition, test) => {
    const wanted = where((row) => row.a === 'eu' && row.b === 1 && test(row));
    expect(await db.read(`FROM ${T} WHERE ${KEY} AND ${condition}`)).toMatchObject({
      rows: unordered(wanted),
      scanned: wanted.length,
    });
  };
  await check('c BETWEEN 1 AND 2', ({ c }) => c === 1 || c === 2);
  await check('c = 2 AND d >= 40', ({ c, d }) => c === 2 && d >= 40);
  await check('c = 2 AND 40 >= d', ({ c, d }) => c === 2 && d <= 40);
  await check('c >= 2 AND c <= 1', () => false);
});

test.each([
  ['sstable_cells', T.replace('read_sstables', 'sstable_cells'), `${KEY} AND c = 2`],
  ['sstable_partition_stats', T.replace('read_sstables', 'sstable_partition_stats'), KEY],
  [
    'sstable_changes',
    `sstable_changes(${sqlText(`${stems(two.directories[0])[0]}Data.db`)}, ${sqlText(two.directories[0])})`,
    KEY,
  ],
])('%s reads the whole of the partitions that pass, also through a view', async (_, call, condition) => {
  await db.connection.run(`CREATE OR REPLACE TEMP VIEW looked_at AS FROM ${call}; SET VARIABLE sstable_pushdown = false`);
  const full = await db.read(`FROM ${call} WHERE ${condition}`);
  const partition = await db.read(`FROM ${call} WHERE ${KEY}`);
  expect(full.rows.length).toBeGreaterThan(0);
  expect(full.scanned).toBeGreaterThan(partition.rows.length);
  await db.connection.run('RESET VARIABLE sstable_pushdown');
  for (const source of [call, 'looked_at']) {
    expect(await db.read(`FROM ${source} WHERE ${condition}`)).toMatchObject({ rows: full.rows, scanned: partition.rows.length });
  }
});

test('statements that run a query have it too', async () => {
  const directory = mkdtempSync(join(tmpdir(), 'sstable-sql-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  const query = `SELECT * FROM ${T} WHERE ${KEY}`;
  for (const statement of [
    `COPY (${query}) TO ${sqlText(join(directory, 'out.parquet'))}`,
    `CREATE OR REPLACE TEMP TABLE kept AS ${query}`,
    `INSERT INTO kept (${query})`,
    `EXPLAIN ANALYZE ${query}`,
    `SUMMARIZE ${query}`,
  ]) {
    expect((await db.read(statement)).scanned, statement).toBe(EU.length);
  }
  expect(await (await db.connection.stream(query)).getRows()).toHaveLength(EU.length);
});

test('a prepared statement follows its parameters, and still describes itself', async () => {
  const prepared = await db.connection.prepare(`SELECT c FROM ${T} WHERE a = ? AND b = ?`);
  expect([prepared.parameterCount, prepared.columnCount, prepared.columnName(0)]).toEqual([2, 1, 'c']);
  expect([1, 2].map((i) => String(prepared.parameterType(i)))).toEqual(['VARCHAR', 'INTEGER']);
  for (const [region, number] of [
    ['eu', 1],
    ['us', 0],
  ]) {
    prepared.bind([region, number]);
    const wanted = where(({ a, b }) => a === region && b === number).length;
    expect(await db.measure(async () => (await prepared.run()).rowCount)).toMatchObject({ result: wanted, scanned: wanted });
  }
});

test('a view of the whole table is seen through, until its name means something else', async () => {
  await db.connection.run(`CREATE SCHEMA shop; CREATE VIEW shop."Two Keys" AS SELECT * FROM ${T}`);
  const pushed = { rows: unordered(EU), scanned: EU.length };
  expect(await db.read(`FROM shop."two keys" WHERE "Two Keys".a = 'eu' AND b = 1`)).toMatchObject(pushed);
  expect(await db.read(`FROM memory.shop."Two Keys" x WHERE x.a = 'eu' AND b = 1`)).toMatchObject(pushed);
  expect((await db.read(`FROM shop."Two Keys" WHERE shop."Two Keys".v != '' AND ${KEY}`)).rows).toEqual(pushed.rows);
  await expect(db.read(`FROM "Two Keys" WHERE ${KEY}`)).rejects.toThrow(/does not exist/);
  const replace = `CREATE OR REPLACE VIEW shop."Two Keys" AS SELECT 'eu' a, 1 b`;
  expect((await db.read(`${replace}; FROM shop."Two Keys" WHERE ${KEY}`)).rows).toEqual(['["eu",1]']);
});

test('the views of attach() are seen through', async () => {
  await attach(db.connection, join(unpacked, 'lookups/node1'));
  expect(await db.read(`FROM cases.seek_two WHERE ${KEY}`)).toMatchObject({ rows: unordered(EU), scanned: EU.length });
});

test("a stored view keeps the user's text, and a column its name", async () => {
  await db.connection.run(`CREATE VIEW one_key AS FROM ${T} WHERE ${KEY}`);
  expect((await db.read("SELECT sql FROM duckdb_views() WHERE view_name = 'one_key'")).rows[0]).not.toContain('pushed');
  const names = async () =>
    (await db.connection.run(`SELECT (SELECT count(*) FROM ${T} WHERE ${KEY}), ? FROM ${T} WHERE ${KEY}`, [1])).columnNames();
  const on = await names();
  await db.connection.run('SET VARIABLE sstable_pushdown = false');
  expect(on).toEqual(await names());
});

test('the switch turns it off, also within one script', async () => {
  expect((await db.read(`SET VARIABLE sstable_pushdown = false; FROM ${T} WHERE ${KEY}`)).scanned).toBe(two.rows.length);
});

test('a collation, and the time zone, keep their meaning', async () => {
  await db.connection.run("SET default_collation = 'nocase'; SET TimeZone = 'Asia/Tokyo'");
  expect((await db.read(`FROM ${T} WHERE a = 'EU' AND b = 1`)).rows).toEqual(unordered(EU));
  const { sql, rows } = recordedTable('lookups', 'seek_timestamp_asc');
  const [key] = rows.find(([key]) => Number(key) > 0);
  const local = new Date(Number(key) + 9 * 3_600_000).toISOString().slice(0, -1);
  const wanted = rows.filter(([k]) => k === key);
  expect(await db.read(`FROM ${sql()} WHERE k = '${local}'`)).toMatchObject({ rows: unordered(wanted), scanned: wanted.length });
});

test('a CTE that is also used by its name in a string is read whole', async () => {
  const { rows } = await db.read(`WITH w AS (FROM ${T}) SELECT count(*) FROM w, query_table('w') z WHERE w.a = 'eu' AND w.b = 1`);
  expect(rows).toEqual([`["${EU.length * two.rows.length}"]`]);
});

test('errors stay', async () => {
  await expect(db.read(`FROM ${T} WHERE a = 'nowhere' AND b = 'x'::INT`)).rejects.toThrow(/Could not convert/);
  await expect(db.read(`FROM ${T} WHERE ${KEY} AND`)).rejects.toThrow(/syntax error/);
});
