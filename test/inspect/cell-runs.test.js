// sstable_cells on assembled files that mix runs of rows as INSERT writes them with all that ends a run. The expected cells
// are worked out from what was written.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { connect } from 'sstable-sql';
import { afterAll, expect, test } from 'vitest';
import { EPOCH, scyllaTable } from '../schema/scylla-files.js';
import { seeded } from '../support/random.js';
import { sqlText } from '../support/recordings.js';
import { queryRows } from '../support/rows.js';

// One thread keeps the file's order.
const connection = await connect(undefined, { threads: '1' });
const scratch = mkdtempSync(join(tmpdir(), 'sstable-sql-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const NOW = 1000;
const PARTITION_DELETED = 50;
const NAMES = ['a', 'b', 'name_of_more_than_12_bytes'];
const HEADER = {
  clustering: ['Int32Type', 'UTF8Type'],
  regulars: { a: 'Int32Type', b: 'UTF8Type', [NAMES[2]]: 'Int32Type', s: 'SetType(UTF8Type)' },
};
const SCHEMA = `CREATE TABLE t (k int, c int, d text, a int, b text, ${NAMES[2]} int, s set<text>, PRIMARY KEY (k, c, d))`;
const COLUMNS = {
  k: 'k',
  c: 'c',
  d: 'd',
  kind: 'kind',
  name: 'column_name',
  path: 'path',
  value: 'value',
  at: `(write_time - ${EPOCH * 1e6})::INT`,
  ttl: 'ttl',
  expires: `(epoch(expires_at) - ${EPOCH})::INT`,
  deletedAt: `(epoch(deleted_at) - ${EPOCH})::INT`,
  status: 'status',
  file: 'parse_filename(file_name)',
};

/** About one row in `rarity` is not plain. */
function randomRow(random, c, rarity) {
  const rarely = () => random.below(5 * rarity) === 0;
  const values = [random.below(2e9) - 1e9, 'é'.repeat(random.below(2)) + 'x'.repeat(1 + random.below(20)), random.below(9)];
  const cellOf = (value) => (rarely() ? { at: 1 + random.below(200), value } : { value });
  return {
    clustering: [c, 'd'.repeat(1 + random.below(15))],
    marker: rarely() ? 1 + random.below(PARTITION_DELETED) : 100 + random.below(100),
    expiry: random.below(3) ? undefined : { ttl: 1 + random.below(500), expires: rarely() ? NOW : NOW + 1 + random.below(500) },
    deleted: rarely() ? 1 + random.below(200) : undefined,
    cells: [
      ...values.map((value) => (random.below(4) ? cellOf(value) : null)),
      rarely() ? ['p', 'q'.repeat(13)].map((path) => ({ at: 120, path })) : null,
    ],
  };
}

function cellsOf({ clustering: [c, d], marker, expiry, deleted, cells }) {
  const statusOf = ({ at, expires }) =>
    at <= Math.max(PARTITION_DELETED, deleted ?? 0) ? 'deleted' : expires <= NOW ? 'expired' : 'live';
  const written = (cell) => ({ ...cell, status: statusOf(cell) });
  const asRow = { at: marker, ...expiry };
  return [
    written({ kind: 'row_marker', ...asRow }),
    deleted && { kind: 'row_deletion', at: deleted, deletedAt: 1, status: deleted <= PARTITION_DELETED ? 'deleted' : 'live' },
    ...NAMES.map(
      (name, i) => cells[i] && written({ kind: 'cell', name, ...(cells[i].at ? cells[i] : asRow), value: `${cells[i].value}` }),
    ),
    ...(cells[3] ?? []).map((element) => written({ kind: 'cell', name: 's', ...element })),
  ]
    .filter(Boolean)
    .map((cell) => ({ ...cell, c, d }));
}

test.each([1, 10, 5000])('with one row in %i that is not plain, any choice of columns has the stored cells', async (rarity) => {
  const random = seeded(rarity);
  const rows = Array.from({ length: 3000 }, (_, c) => randomRow(random, c, rarity));
  const directory = scyllaTable(scratch, { header: HEADER, partitions: [{ key: 7, deleted: PARTITION_DELETED, rows }] });
  const cells = [{ kind: 'partition_deletion', at: PARTITION_DELETED, deletedAt: 0, status: 'live' }, ...rows.flatMap(cellsOf)];
  const source = `sstable_cells(${sqlText(directory)}, schema := '${SCHEMA}', now := to_timestamp(${EPOCH + NOW}))`;
  const all = Object.keys(COLUMNS);
  for (const names of [all, ...all.map((name) => [name])]) {
    const expected = cells.map((cell) => names.map((name) => ({ k: 7, file: 'me-1-big-Data.db', ...cell })[name] ?? null));
    const actual = await queryRows(connection, `SELECT ${names.map((name) => COLUMNS[name])} FROM ${source}`);
    expect(actual.map(JSON.stringify), `${basename(directory)}: ${names}`).toEqual(expected.map(JSON.stringify));
  }
});

test('a row may have more cells than a vector holds, from files that take turns', async () => {
  const paths = Array.from({ length: 5000 }, (_, i) => String(i).padStart(14, '0'));
  const file = (at, kept) => {
    const cells = [null, null, null, paths.filter(kept).map((path) => ({ at, path }))];
    return { header: HEADER, partitions: [{ key: 7, rows: [{ clustering: [1, 'd'.repeat(20)], cells }] }] };
  };
  const directory = scyllaTable(
    scratch,
    file(1, Boolean),
    file(2, (path) => path % 5 === 0),
  );
  const sql = `SELECT d, parse_filename(file_name), status, count(DISTINCT path)::INT, max(path)
    FROM sstable_cells(${sqlText(directory)}, schema := '${SCHEMA}') GROUP BY ALL ORDER BY ALL`;
  expect(await queryRows(connection, sql)).toEqual([
    ['d'.repeat(20), 'me-1-big-Data.db', 'live', 4000, paths[4999]],
    ['d'.repeat(20), 'me-1-big-Data.db', 'overwritten', 1000, paths[4995]],
    ['d'.repeat(20), 'me-2-big-Data.db', 'live', 1000, paths[4995]],
  ]);
});
