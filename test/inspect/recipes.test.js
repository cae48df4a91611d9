// Runs each recipe in sql/recipes as its page in the docs does.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from 'sstable-sql';
import { afterAll, expect, test } from 'vitest';
import { EPOCH, scyllaTable } from '../schema/scylla-files.js';
import { u32, u64 } from '../support/assemble.js';
import { recordedTable, sqlText, unpacked } from '../support/recordings.js';
import { queryRows } from '../support/rows.js';

const scratch = mkdtempSync(join(tmpdir(), 'sstable-sql-'));
afterAll(() => rmSync(scratch, { recursive: true }));
const directoryOf = (name) => recordedTable('5.0-oa', name).directories[0];

function run(recipe, variables, ...flags) {
  const settings = Object.entries(variables).flatMap(([name, value]) => ['--set', `${name}=${value}`]);
  const command = ['dist/cli.js', 'query', `sql/recipes/${recipe}.sql`, ...settings, ...flags];
  return String(execFileSync(process.execPath, command, { stdio: 'pipe' }));
}

const rowsOf = (recipe, variables) => JSON.parse(run(recipe, variables, '--format', 'json'));

test('the docs show every recipe', () => {
  const page = readFileSync('docs/investigate.md', 'utf8');
  expect(readdirSync('sql/recipes').filter((file) => !page.includes(`sql/recipes/${file}`))).toEqual([]);
});

test('largest-partitions', () => {
  // oracle/sized_cases.py gives 2,500 rows to the keys 1, 251 and 501, and two to the others.
  const rows = rowsOf('largest-partitions', { source: directoryOf('big_partitions') });
  expect(
    rows
      .slice(0, 3)
      .map(({ k }) => k)
      .sort(),
  ).toEqual([1, 251, 501]);
  expect(rows[3].row_count).toBeLessThanOrEqual(2);
});

test('tombstone-heavy-partitions', () => {
  const [worst] = rowsOf('tombstone-heavy-partitions', { source: directoryOf('range_deletes') });
  expect(worst).toMatchObject({ k: 1, range_tombstones: 3, tombstone_count: 3, live_row_count: 4 });
});

test('reclaimable-space', () => {
  // The first file has two markers and three cells, and only the cell 'left' is still read. The third is all overwritten.
  const rows = rowsOf('reclaimable-space', { source: directoryOf('newest_cell_wins'), gc_grace_seconds: 2 ** 31 });
  const byFile = Object.fromEntries(rows.map((row) => [row.file_name.at(-13), row]));
  expect([1, 2, 3].map((file) => [byFile[file].cells, byFile[file].reclaimable_cells])).toEqual([
    [5, 4],
    [4, 0],
    [2, 2],
  ]);
  expect(byFile[3].reclaimable_bytes).toBe(byFile[3].size_bytes);
});

test('explain-partition', () => {
  const rows = rowsOf('explain-partition', { source: 'examples/shop/orders', key: 1 });
  expect(rows.filter((row) => row.column_name === 'status').map(({ value, status, file }) => [value, status, file])).toEqual([
    ['placed', 'overwritten', 'nb-1-big-Data.db'],
    ['shipped', 'live', 'nb-2-big-Data.db'],
  ]);
});

test('explain-partition takes a key of several columns as JSON', () => {
  const { directories, rows } = recordedTable('lookups', 'seek_two');
  const cells = rowsOf('explain-partition', { source: directories[0], key: '["eu", 1]' });
  expect([...new Set(cells.map(({ a, b }) => `${a} ${b}`))]).toEqual(['eu 1']);
  const live = cells.filter(({ column_name, status }) => column_name === 'v' && status === 'live');
  expect(live.length).toBe(rows.filter(([a, b, , , v]) => a === 'eu' && b === 1 && v !== null).length);
});

test('undelete spells values as INSERT JSON reads them', () => {
  const value = Buffer.concat([u32(2), Buffer.of(0xca, 0xfe), u32(8), u64(1500)]);
  const header = { regulars: { v: 'TupleType(BytesType,TimestampType)' } };
  const partitions = [{ key: 1, deleted: 20, rows: [{ marker: 10, cells: [{ at: 10, value }] }] }];
  const source = scyllaTable(scratch, { header, partitions });
  const moment = (microseconds) => `${new Date(EPOCH * 1000).toISOString().slice(0, 19)}.0000${microseconds}`;
  expect(rowsOf('undelete', { source, before: moment(19), after: moment(20) })).toEqual([
    { partition_key_1: 1, v: ['0xcafe', '1970-01-01 00:00:01.500Z'] },
  ]);
});

test('undelete', () => {
  const source = 'examples/shop/orders';
  const { written_at } = rowsOf('explain-partition', { source, key: 3 }).find(({ kind }) => kind === 'partition_deletion');
  const output = join(scratch, 'lost.csv');
  const moment = (offset) => new Date(Date.parse(written_at.replace(/\+00$/, 'Z')) + offset).toISOString();
  run('undelete', { source, before: moment(-1), after: moment(1) }, '--output', output);
  expect(readFileSync(output, 'utf8')).toBe('id,items,placed,status,total\n3,"[tea]",2026-11-03,placed,8.5\n');
});

test('keys-in-backups', () => {
  const variables = { source: join(unpacked, 'three-nodes/medusa'), table_name: 'cases.newest_cell_wins' };
  const rows = rowsOf('keys-in-backups', { ...variables, keys: '2,77' });
  // The table was emptied before the second backup. Key 2 has two cells, and each reached one replica or both.
  expect([...new Set(rows.map(({ backup }) => backup))]).toEqual(['recorded']);
  expect(rows.length).toBeGreaterThanOrEqual(3);
  expect(rows.every(({ cells, file_name }) => cells === 1 && /newest_cell_wins.*-Data\.db$/.test(file_name))).toBe(true);
  expect(rowsOf('keys-in-backups', { ...variables, keys: '77' })).toEqual([]);
});

test('replica-disagreement', () => {
  // Node 2 missed the second round of writes and node 3 the third, so whatever is held once, that node does not hold.
  const source = join(unpacked, 'three-nodes/node*/cases/range_deletes-*');
  const variables = { source, node_pattern: 'node\\d', replication_factor: 2 };
  const rows = rowsOf('replica-disagreement', variables);
  expect(rows.length).toBeGreaterThan(0);
  for (const { write_time, held_by } of rows) {
    expect([20, 30, 40]).toContain(write_time);
    expect(held_by).toHaveLength(1);
    expect(held_by).not.toContain(write_time === 40 ? 'node3' : 'node2');
  }
  expect(rowsOf('replica-disagreement', { ...variables, replication_factor: 1 })).toEqual([]);
  const refusal = (given) => () => run('replica-disagreement', { source, ...given });
  expect(refusal({ node_pattern: 'node\\d' })).toThrow('Set the variable replication_factor');
  expect(refusal({ replication_factor: 2 })).toThrow('Set the variable node_pattern');
  expect(refusal({ replication_factor: 2, node_pattern: 'host\\d' })).toThrow('Set the variable node_pattern');
});

test('incremental-export', async () => {
  const [old, current] = ['examples/shop/orders/nb-1-big-Data.db', 'examples/shop/orders'].map(sqlText);
  const connection = await connect();
  await connection.run(`ATTACH ':memory:' AS lake; CREATE TABLE lake.orders AS FROM read_sstables(${old});
    SET VARIABLE old = ${old}; SET VARIABLE new = ${current}`);
  await connection.run(readFileSync('sql/recipes/incremental-export.sql', 'utf8'));
  expect(await queryRows(connection, 'SELECT id, items, status, total FROM lake.orders ORDER BY id')).toEqual([
    [1, ['kettle'], 'shipped', 24.9],
    [2, ['desk', 'lamp', 'bulb'], 'placed', 314.5],
    [4, ['chair'], 'placed', 59],
  ]);
});
