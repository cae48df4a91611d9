// Writes small `me` SSTables by ScyllaDB's rules. Keys and values are text, 32-bit integers or bytes.
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stems, string16, string32, u16, u32, u64, writeData, writeScylla } from '../support/assemble.js';
import { recordedTable } from '../support/recordings.js';

/** The header's minima are left at zero, so times are stored as distances from this moment. */
export const EPOCH = 1_442_880_000;

const concat = (...parts) => Buffer.concat(parts.flat(Number.POSITIVE_INFINITY).map((part) => part || Buffer.alloc(0)));
const bytes = (value) => (typeof value === 'number' ? u32(value) : Buffer.from(value));
const vint = (value) =>
  value < 0x80 ? Buffer.of(value) : value < 0x4000 ? u16(0x8000 | value) : concat(Buffer.of(0xff), u64(value));
const sized = (value) => concat(vint(bytes(value).length), bytes(value));
const framed = (value) => (typeof value === 'number' ? bytes(value) : sized(value));
const deletion = (at) => at && [vint(at), vint(1)];
const flags = (bits) => Buffer.of(Object.entries(bits).reduce((all, [bit, set]) => all | (set ? bit : 0), 0));

/** A counter's context: global shards, each `[id, clock, count]`. */
export const counter = (...shards) =>
  concat(
    u16(shards.length),
    shards.map((_, i) => u16(0x8000 + i)),
    shards.map(([id, clock, count]) => [u64(0), u64(id), u64(clock), u64(count)]),
  );

/**
 * `{at, value}`; with no `value` it is live and empty; `{at, deleted: true}` is a tombstone. An element has a `path`.
 * With no `at`, it has the timestamp and TTL of its row. Bytes that are `bare` get no length before them.
 */
function cell({ at, value, deleted, path, bare }, expiry) {
  const rowTtl = !at && expiry;
  const head = [flags({ 1: deleted, 2: rowTtl, 4: value === undefined, 8: !at, 16: rowTtl }), at && vint(at), deleted && vint(1)];
  if (path !== undefined) return [head, sized(path), value !== undefined && sized(value)];
  return [head, value !== undefined && (bare ? value : framed(value))];
}

/** `cells` has an entry for each column, single-cell ones first: a cell, an array of them, or null. */
function row({ clustering = [], marker, expiry, deadMarker, deleted, shadowable, isStatic, cells = [] }) {
  const missing = cells.reduce((bits, present, i) => bits | (present ? 0 : 1 << i), 0);
  const body = concat(
    vint(0),
    marker && vint(marker),
    expiry && [vint(expiry.ttl), vint(expiry.expires)],
    deadMarker && [vint(deadMarker), vint(2 ** 31 - 1), vint(2 ** 31 - 1 - EPOCH)],
    deletion(deleted),
    deletion(shadowable),
    missing && vint(missing),
    cells.map((entry) =>
      Array.isArray(entry) ? [vint(entry.length), entry.map((each) => cell(each, expiry))] : entry && cell(entry, expiry),
    ),
  );
  const extended = isStatic || shadowable;
  return [
    flags({ 4: marker || deadMarker, 8: deadMarker || expiry, 16: deleted, 32: !missing, 128: extended }),
    extended && flags({ 1: isStatic, 128: shadowable }),
    clustering.length > 0 && [vint(0), clustering.map(framed)],
    sized(body),
  ];
}

/** The parts of Statistics.db before the header, which are borrowed from a recorded file. */
function statistics({ key = 'Int32Type', clustering = [], statics = {}, regulars = {} }) {
  const recorded = readFileSync(`${stems(recordedTable('3.11-me', 'compact_static').directories[0])[0]}Statistics.db`);
  const list = (items) => [vint(items.length), items];
  const columns = (types) => list(Object.entries(types).map((column) => column.map(sized)));
  const headerOffset = recorded.readInt32BE(4 + 3 * 8 + 4);
  return concat(
    recorded.subarray(0, headerOffset),
    Buffer.alloc(3),
    sized(key),
    list(clustering.map(sized)),
    columns(statics),
    columns(regulars),
  );
}

/** Tag 11 of Scylla.db. A column is `[kind, name, type]`, its kind from 1 for a partition key to 4 for a regular one. */
export const embeddedSchema = (keyspace, table, columns) =>
  concat(
    Buffer.alloc(32, 7),
    string32(keyspace),
    string32(table),
    u32(columns.length),
    columns.map(([kind, name, type]) => [Buffer.of(kind), string32(name), string32(type)]),
  );

/** Writes a directory under `parent`. Each file is `{header, partitions, features, schema}`, its partitions in token order. */
export function scyllaTable(parent, ...files) {
  const directory = mkdtempSync(join(parent, 'table'));
  for (const [i, { header, partitions, features = 0x7f, schema }] of files.entries()) {
    const stem = join(directory, `me-${i + 1}-big-`);
    let data = Buffer.alloc(0);
    const index = partitions.map(({ key, deleted, rows = [] }) => {
      const entry = [string16(bytes(key)), vint(data.length), vint(0)];
      const time = deleted ? [u32(EPOCH), u64(EPOCH * 1e6 + deleted)] : [u32(2 ** 31 - 1), u64(-(2n ** 63n))];
      data = concat(data, string16(bytes(key)), time, rows.map(row), Buffer.of(1));
      return entry;
    });
    writeFileSync(`${stem}Index.db`, concat(index));
    writeFileSync(`${stem}Statistics.db`, statistics(header));
    writeData(stem, data);
    writeScylla(stem, { 2: u64(features), ...(schema && { 11: schema }) });
  }
  return directory;
}
