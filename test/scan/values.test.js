// Conversions of single values, on assembled files, against answers worked out with BigInt and Node's own checks.
import { isUtf8 } from 'node:buffer';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from 'sstable-sql';
import { afterAll, expect, test } from 'vitest';
import { scyllaTable } from '../schema/scylla-files.js';
import { u32, u64 } from '../support/assemble.js';
import { seeded } from '../support/random.js';
import { recordedTable, sqlText } from '../support/recordings.js';
import { queryRows } from '../support/rows.js';

const connection = await connect();
const scratch = mkdtempSync(join(tmpdir(), 'sstable-sql-'));
afterAll(() => rmSync(scratch, { recursive: true }));

const JAVA_TYPES = {
  text: 'UTF8Type',
  decimal: 'DecimalType',
  varint: 'IntegerType',
  inet: 'InetAddressType',
  time: 'TimeType',
  smallint: 'ShortType',
  bigint: 'LongType',
  float: 'FloatType',
  double: 'DoubleType',
  date: 'SimpleDateType',
  timestamp: 'TimestampType',
  'frozen<list<text>>': 'FrozenType(ListType(UTF8Type))',
  'frozen<map<int,int>>': 'FrozenType(MapType(Int32Type,Int32Type))',
};

/** Stores serialized values in a column `v`, and gives a function that reads them back with more parameters, or as `cells`. */
function column(type, values) {
  const bare = ['bigint', 'float', 'double', 'timestamp'].includes(type);
  const rows = values.map((value, c) => ({
    clustering: [c],
    marker: 1,
    cells: [value === null ? null : { at: 1, value, bare }],
  }));
  const header = { clustering: ['Int32Type'], regulars: { v: JAVA_TYPES[type] } };
  const directory = scyllaTable(scratch, { header, partitions: [{ key: 1, rows }] });
  const schema = sqlText(`CREATE TABLE t (k int, c int, v ${type}, PRIMARY KEY (k, c))`);
  const select = async (sql) => (await queryRows(connection, `${sql} ORDER BY c`)).map(([v]) => v);
  const source = `${sqlText(directory)}, schema := ${schema}`;
  const read = (more = '') => select(`SELECT v FROM read_sstables(${source}${more})`);
  return Object.assign(read, { cells: () => select(`SELECT value FROM sstable_cells(${source}) WHERE kind = 'cell'`) });
}

function varint(value) {
  const length = Math.floor((value < 0n ? ~value : value).toString(2).length / 8) + 1;
  return Buffer.from(
    BigInt.asUintN(length * 8, value)
      .toString(16)
      .padStart(length * 2, '0'),
    'hex',
  );
}
const decimal = (unscaled, scale) => Buffer.concat([u32(scale), varint(unscaled)]);
const sized = (value) => (value === null ? u32(-1) : Buffer.concat([u32(Buffer.from(value).length), Buffer.from(value)]));
const randomInteger = (random, digits) =>
  BigInt(random.pick(['', '-']) + Array.from({ length: digits }, () => random.pick('0123456789599')).join(''));

/** `unscaled` at another scale, rounded half away from zero, spelled as DuckDB spells a DECIMAL. */
function rescaled(unscaled, from, to) {
  const magnitude = unscaled < 0n ? -unscaled : unscaled;
  const unit = 10n ** BigInt(Math.abs(to - from));
  const result = to >= from ? magnitude * unit : (2n * magnitude + unit) / (2n * unit);
  const digits = String(result).padStart(to + 1, '0');
  return (unscaled < 0n && result > 0n ? '-' : '') + (to ? `${digits.slice(0, -to)}.${digits.slice(-to)}` : digits);
}

test('strings keep their bytes on both sides of the 12 that DuckDB holds inline', async () => {
  const texts = Array.from({ length: 5000 }, (_, i) => (i % 7 === 3 ? null : `${i}é😀abcdefghijklmnopqrstuvwxyz`.repeat(2)))
    .map((text, i) => text && [...text].slice(0, i % 41).join(''))
    .concat(['a'.repeat(11), 'b'.repeat(12), 'c'.repeat(13), 'é'.repeat(6), 'nul\0inside, and long']);
  expect(await column('text', texts)()).toEqual(texts);
});

test('lists may hold more elements than a vector does, nulls among them', async () => {
  const lists = [0, 5000, 1, 70, 9000].map((length) =>
    Array.from({ length }, (_, i) => (i % 67 === 66 ? null : 'x'.repeat(i % 20))),
  );
  const read = column(
    'frozen<list<text>>',
    lists.map((list) => Buffer.concat([u32(list.length), ...list.map(sized)])),
  );
  expect(await read()).toEqual(lists);
});

test('text that is not UTF-8 is an error, never NULL', async () => {
  const random = seeded(1);
  const pieces = [
    [0x61],
    [0x80],
    [0xc0, 0xaf],
    [0xc3, 0xa9],
    [0xc3],
    [0xe0, 0x9f, 0xbf],
    [0xe2, 0x82, 0xac],
    [0xed, 0xa0, 0x80],
  ].concat([
    [0xed, 0x9f, 0xbf],
    [0xf0, 0x8f, 0xbf, 0xbf],
    [0xf0, 0x9f, 0x98],
    [0xf4, 0x8f, 0xbf, 0xbf],
    [0xf4, 0x90, 0x80, 0x80],
    [0xff],
  ]);
  for (let i = 0; i < 120; i++) {
    const bytes = Buffer.from([
      ...Array(random.below(40)).fill(0x61),
      ...random.pick(pieces),
      ...(i % 2 ? [] : random.pick(pieces)),
    ]);
    const read = column('text', ['before', bytes, Buffer.from('after')]);
    if (isUtf8(bytes)) expect(await read()).toEqual(['before', bytes.toString(), 'after']);
    else {
      await expect(read()).rejects.toThrow(
        /Column "v" holds 0x\w+.*not valid UTF-8.*me-1-big-Data.db", offset \d+.*types := {'v': 'BLOB'}/,
      );
      expect((await read(", types := {'v': 'BLOB'}"))[1]).toBe(`0x${bytes.toString('hex')}`);
    }
  }
});

test.each([
  [4, 1],
  [9, 2],
  [18, 0],
  [19, 6],
  [38, 10],
])('a DECIMAL(%i,%i) that the user names rounds half away from zero', async (precision, scale) => {
  const random = seeded(precision);
  const values = Array.from({ length: 1500 }, () => {
    const from = random.below(60) - 3;
    return [randomInteger(random, Math.max(1, from + random.below(precision - scale))), from];
  }).filter(([unscaled, from]) => rescaled(unscaled, from, scale).replace(/^[-0.]*|\./g, '').length <= precision);
  const read = column(
    'decimal',
    values.map(([unscaled, from]) => decimal(unscaled, from)),
  );
  expect(values.length).toBeGreaterThan(1000);
  expect(await read(`, decimal_type := 'decimal( ${precision}, ${scale} )'`)).toEqual(
    values.map(([unscaled, from]) => rescaled(unscaled, from, scale)),
  );
  expect(await read(", types := {'V': 'double'}")).toEqual(values.map(([unscaled, from]) => Number(`${unscaled}e${-from}`)));
});

test('by default a decimal or varint is exact, or an error that names the column, the value and the override', async () => {
  const most = 10n ** 38n - 1n;
  expect(await column('decimal', [decimal(-most, 19), decimal(12300n, 21), decimal(0n, -(2 ** 31))])()).toEqual([
    '-9999999999999999999.9999999999999999999',
    '0.0000000000000000123',
    '0.0000000000000000000',
  ]);
  expect(await column('varint', [varint(most), varint(-(2n ** 63n)), Buffer.of(0, 0, 0, 0, 0, 0, 0, 0, 0, 7)])()).toEqual([
    String(most),
    '-9223372036854775808',
    '7',
  ]);
  const misfit = (value, type) => new RegExp(`Column "v" holds ${value}, which does not fit ${type}.*types := {'v': 'VARCHAR'}`);
  await expect(column('decimal', [decimal(1n, 20)])()).rejects.toThrow(misfit('1E-20', 'DECIMAL\\(38,19\\)'));
  await expect(column('decimal', [decimal(1n, -19)])()).rejects.toThrow(misfit('1E\\+19', 'DECIMAL'));
  await expect(column('varint', [varint(most + 1n)])()).rejects.toThrow(misfit(`1${'0'.repeat(38)}`, 'DECIMAL\\(38,0\\)'));
  await expect(column('decimal', [decimal(9995n, 1)])(", decimal_type := 'DECIMAL(3,0)'")).rejects.toThrow(
    misfit('999.5', 'DECIMAL'),
  );
  await expect(column('decimal', [decimal(1n, -400)])(", decimal_type := 'DOUBLE'")).rejects.toThrow(
    misfit('1E\\+400', 'DOUBLE'),
  );
  await expect(column('varint', [varint(2n ** 63n)])(", varint_type := 'BIGINT'")).rejects.toThrow(misfit(2n ** 63n, 'BIGINT'));
  expect(await column('varint', [varint(-(2n ** 63n))])(", varint_type := 'BIGINT'")).toEqual(['-9223372036854775808']);
});

test('VARCHAR holds a varint of any size', async () => {
  const random = seeded(2);
  const values = [1, 18, 19, 20, 39, 100, 615, 617, 700, 50_000].map((digits) => randomInteger(random, digits));
  expect(await column('varint', values.map(varint))(", varint_type := 'VARCHAR'")).toEqual(values.map(String));
});

const AS_TEXT = ", types := {'v': 'VARCHAR'}";

test('an integer is spelled whatever its number of digits', async () => {
  const random = seeded(4);
  const powers = Array.from({ length: 19 }, (_, i) => 10n ** BigInt(i)).flatMap((power) => [power - 1n, power, -power]);
  const others = Array.from({ length: 2000 }, (_, i) => randomInteger(random, 1 + (i % 18)));
  const values = [...powers, ...others, 2n ** 63n - 1n, -(2n ** 63n)];
  expect(await column('bigint', values.map(u64))(AS_TEXT)).toEqual(values.map(String));
});

test.each([
  ['double', 15, Number, (number) => Buffer.from(Float64Array.of(number).buffer).reverse()],
  ['float', 6, Math.fround, (number) => Buffer.from(Float32Array.of(number).buffer).reverse()],
])('a %s reads back from its text, which is as it was typed up to %i digits', async (type, digits, nearest, serialize) => {
  const random = seeded(digits);
  const typed = Array.from({ length: 4000 }, (_, i) => Number(`${randomInteger(random, 1 + (i % digits))}e-${random.below(9)}`));
  typed.push(0, 10 ** digits - 1, 0.000001);
  const spelled = typed.map((number) => (Number.isInteger(number) ? `${number}.0` : String(number)));
  expect(await column(type, typed.map(serialize))(AS_TEXT)).toEqual(spelled);

  const any = Array.from({ length: 4000 }, () => nearest(Number(`${randomInteger(random, 17)}e${random.below(40) - 30}`)));
  any.push(-0, 10 ** digits, Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY);
  expect((await column(type, any.map(serialize))(AS_TEXT)).map((text) => nearest(Number(text)))).toEqual(any);
});

test('timestamps, dates and times are spelled as ISO 8601 has them', async () => {
  const random = seeded(5);
  const DAY = 86_400_000;
  // From the year 0 to 9999.
  const days = [0, -1, ...Array.from({ length: 3000 }, () => random.below(3_652_425) - 719_528)];
  const moments = days.map((day, i) => day * DAY + (i % 5 ? random.below(DAY) : (i % 2) * (DAY - 1)));
  const iso = moments.map((moment) => new Date(moment).toISOString());
  expect(await column('timestamp', moments.map(u64))(AS_TEXT)).toEqual(iso.map((text) => text.replace('T', ' ')));
  expect(await column('timestamp', moments.map(u64))()).toEqual(moments.map(String));
  const dates = days.map((day) => u32(2 ** 31 + day));
  expect(await column('date', dates)(AS_TEXT)).toEqual(iso.map((text) => text.slice(0, 10)));
  const times = moments.map((moment, i) => u64((moment - days[i] * DAY) * 1e6 + i));
  expect(await column('time', times)(AS_TEXT)).toEqual(iso.map((text, i) => text.slice(11, 23) + String(i).padStart(6, '0')));
});

test('a timestamp is infinite only past the range of SQL', async () => {
  const finite = [2n ** 52n - 1n, 2n ** 52n, 2n ** 53n, 5n].flatMap((moment) => [moment, -moment]);
  const read = column('timestamp', [...finite, 2n ** 54n, 1n, -(2n ** 63n)].map(u64));
  expect(await read()).toEqual([...finite.map(String), 'infinity', '1', '-infinity']);
});

test('text inside a nested value is valid JSON', async () => {
  const random = seeded(6);
  const text = (length) => Array.from({ length }, () => random.pick([...'abcdefghijklmnopq é😀"\\\n\0\x1f\x7f'])).join('');
  const lists = Array.from({ length: 500 }, (_, i) => [text(i % 50), text(i % 7)]);
  const values = lists.map((list) => Buffer.concat([u32(list.length), ...list.map(sized)]));
  expect((await column('frozen<list<text>>', values).cells()).map((json) => JSON.parse(json))).toEqual(lists);
});

test.each([
  ['text', 'more than twelve bytes', 'more than twelve bytes'],
  ['smallint', Buffer.of(1, 2), 258],
  ['varint', varint(5n), '5'],
  ['timestamp', u64(5), '5'],
  ['frozen<list<text>>', Buffer.concat([u32(1), sized(null)]), [null]],
])('a %s may be null for whole vectors, between others that have values', async (type, value, expected) => {
  const has = Array.from({ length: 5 * 2048 + 9 }, (_, i) => i === 2 * 2048 - 1 || i === 3 * 2048);
  const values = has.map((present) => (present ? value : null));
  expect(await column(type, values)()).toEqual(has.map((present) => (present ? expected : null)));
});

test('an inet is spelled as RFC 5952 has it', async () => {
  const random = seeded(3);
  const addresses = Array.from({ length: 500 }, () =>
    Array.from({ length: 8 }, () => random.pick([0, 0, 0, 1, 0xab, 0xf0f, 0xfffe])),
  );
  // The WHATWG URL standard writes IPv6 hosts by the same rules.
  const spelled = addresses.map((groups) =>
    new URL(`http://[${groups.map((group) => group.toString(16)).join(':')}]`).hostname.slice(1, -1),
  );
  expect(
    await column(
      'inet',
      addresses.map((groups) => Buffer.from(groups.flatMap((group) => [group >> 8, group & 255]))),
    )(),
  ).toEqual(spelled);
});

test.each([
  ['time', u64(86_400_000_000_000n), /not within a day.*'BIGINT'/],
  ['smallint', Buffer.of(1, 2, 3), /Damaged file .*length does not fit/],
  ['inet', Buffer.of(1, 2, 3), /Damaged file .*neither 4 nor 16/],
  ['decimal', Buffer.of(1, 2, 3), /Damaged file .*shorter than five/],
  ['frozen<list<text>>', u32(2 ** 30), /Damaged file .*more elements than it has bytes/],
  ['frozen<map<int,int>>', Buffer.concat([u32(1), sized(''), sized(u32(1))]), /map key of zero length.*'BLOB'/],
])('a %s that SQL cannot hold is an error', (type, value, message) => expect(column(type, [value])()).rejects.toThrow(message));

test('types and scalar_types choose other lossless forms', async () => {
  const more = ", scalar_types := {'uuid': 'VARCHAR', 'time': 'BIGINT', 'inet': 'BLOB'}, types := {'ts': 'BIGINT'}";
  const sql = `SELECT typeof(u), u, tm, ip, ts FROM ${recordedTable('5.0-oa', 'scalars').sql(more)} WHERE k IN (1, 3) ORDER BY k`;
  expect(await queryRows(connection, sql)).toEqual([
    ['VARCHAR', 'f81d4fae-7dec-41d0-a765-00a0c91e6bf6', '86399999999999', '0xc0000207', '-1'],
    ['VARCHAR', null, null, '0x00000000000000000000ffffc0000207', '9223372036854775807'],
  ]);
});

test.each([
  ["types := {'nope': 'BLOB'}", /"nope", which the table lacks/],
  ["types := {'i': 'DATE'}", /Column "i" \(int\) cannot be read as 'DATE'. The choices are: INTEGER, VARCHAR, BLOB/],
  ["types := {'de': 'DECIMAL(39,2)'}", /DECIMAL\(p,s\) with s <= p <= 38/],
  ["types := {'vi': 'HUGEINT'}", /cannot be read as 'HUGEINT'/],
  ["scalar_types := {'money': 'DOUBLE'}", /not a CQL scalar type/],
])('%s is refused', (parameter, message) =>
  expect(connection.run(`FROM ${recordedTable('5.0-oa', 'scalars').sql(`, ${parameter}`)}`)).rejects.toThrow(message),
);
