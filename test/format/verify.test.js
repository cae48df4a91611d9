import { copyFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../dist/index.js';
import { copyOf, edit, flip, readData, stems, u32, writeData, writeScylla } from '../support/assemble.js';
import { runCommand } from '../support/command.js';
import { recordingNames, sqlText, unpacked } from '../support/recordings.js';
import { scratchTable } from './support.js';

const connection = await connect();
const rowsOf = async (sql) => (await connection.runAndReadAll(sql)).getRowObjectsJson();
const verify = (source, more = '') => rowsOf(`FROM sstable_verify(${sqlText(source)}${more})`);
const run = (source) => runCommand(['verify', source]);

/** The one bad SSTable of a directory. */
async function faultOf({ directory, stem }) {
  const bad = (await verify(directory)).filter(({ ok }) => !ok);
  expect(bad.map((row) => row.file_name)).toEqual([`${stem}Data.db`]);
  return bad[0];
}

test.each(recordingNames())('%s: every SSTable that a server wrote is sound', async (recording) => {
  const keyspace = join(unpacked, recording, 'node1/cases');
  for (const directory of readdirSync(keyspace).map((table) => join(keyspace, table))) {
    const rows = await verify(directory);
    expect(rows.map(({ ok, error }) => [ok, error])).toEqual(stems(directory).map(() => [true, null]));
  }
});

test.each(['4.1-nb', '5.0-da'])(
  '%s: a bad chunk gives its offset, and a narrow range of tokens that holds the damage',
  async (recording) => {
    const table = scratchTable(recording, 'raw_chunks');
    const { directory, stem } = table;
    const content = readData(stem);
    const chunkLength = Math.ceil(content.length / 40);
    writeData(stem, content, { chunkLength });
    const count = async (start, end) => {
      const call = table.sql(`, token_range := ['${start}', '${end}']`);
      return Number((await rowsOf(`SELECT count(*) AS n FROM ${call}`))[0].n);
    };
    flip(`${stem}Data.db`, 20 * chunkLength + 5);
    const fault = await faultOf(table);
    expect(fault).toMatchObject({ error_file: `${stem}Data.db`, error_offset: String(20 * chunkLength) });
    await expect(count(fault.start_token, fault.end_token)).rejects.toThrow('checksum');
    flip(`${stem}Data.db`, 20 * chunkLength + 5);
    expect(await count(fault.start_token, fault.end_token)).toBeLessThanOrEqual(3);
    expect((await verify(directory)).every(({ ok }) => ok)).toBe(true);
  },
);

test('every bad file is reported, and the command fails', async () => {
  const { directory } = scratchTable('5.0-oa', 'range_deletes');
  const [first, second, ...rest] = stems(directory);
  expect(await run(directory)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Checked \d+ SSTables .*: 0 bad/),
    stderr: '',
  });
  flip(`${first}Statistics.db`, 100);
  flip(`${second}Data.db`, 10);
  const { code, stdout } = await run(directory);
  expect(code).toBe(1);
  expect(stdout.match(/^BAD .*/gm)).toEqual([`BAD ${first}Data.db`, `BAD ${second}Data.db`]);
  expect(stdout).toMatch(/at offset 0: a chunk's checksum.*\n {2}Tokens affected: \(-9223372036854775808, /);
  expect(stdout).toContain(`Checked ${rest.length + 2} SSTables`);
  expect(await run(join(directory, 'absent'))).toMatchObject({ code: 1, stderr: expect.stringContaining('absent') });
});

test('a keyspace stands for all its tables, unless keys or a schema speak of one', async () => {
  const keyspace = copyOf(join(unpacked, '5.0-oa/node1/cases'));
  onTestFinished(() => rmSync(keyspace, { recursive: true }));
  const files = readdirSync(keyspace).flatMap((table) => stems(join(keyspace, table)).map((stem) => `${stem}Data.db`));
  flip(files.at(-1), 10);
  const rows = await verify(keyspace);
  expect(rows.map(({ file_name }) => file_name).sort()).toEqual(files.toSorted());
  expect(rows.filter(({ ok }) => !ok).map(({ file_name }) => file_name)).toEqual([files.at(-1)]);
  expect(await rowsOf(`SELECT count(*)::INT AS n FROM sstable_metadata(${sqlText(keyspace)})`)).toEqual([{ n: files.length }]);
  await expect(verify(keyspace, ', keys := [1]')).rejects.toThrow('Choose one with table_name');
});

test('a table of a backup that lacks a file does not hide the others', async () => {
  const store = copyOf(join(unpacked, 'three-nodes/medusa'));
  onTestFinished(() => rmSync(store, { recursive: true }));
  const ofCases = async () => (await verify(store, ", backup := 'recorded'")).filter((row) => row.file_name.includes('/cases/'));
  const before = await ofCases();
  expect(before.every(({ ok }) => ok)).toBe(true);
  const lost = before.find(({ file_name }) => file_name.includes('/statics-')).file_name;
  rmSync(lost);
  const after = await ofCases();
  expect(after.filter(({ ok }) => !ok)).toMatchObject([{ error_file: lost }]);
  expect(after.filter(({ ok }) => ok)).toEqual(before.filter(({ file_name }) => !file_name.includes('/statics-')));
});

const clear = (from) => (file) => edit(file, (bytes) => bytes.fill(0, from));

test.each([
  ['4.1-nb', 'raw_chunks', 'Digest.crc32', (file) => edit(file, () => Buffer.from('12345')), /Digest\.crc32" has 12345/],
  ['4.1-nb', 'raw_chunks', 'Filter.db', clear(8), /Filter\.db": it excludes the key/],
  ['4.1-nb', 'raw_chunks', 'Filter.db', (file) => flip(file, 7), /Filter\.db".*its header/],
  ['4.1-nb', 'raw_chunks', 'Index.db', (file) => flip(file, 3), /Index\.db": it does not list the partition at position 0/],
  ['4.1-nb', 'raw_chunks', 'Summary.db', (file) => flip(file, -1), /Summary\.db": its first and last key/],
  ['4.1-nb', 'raw_chunks', 'Summary.db', rmSync, /Missing file ".*Summary\.db": TOC\.txt lists it/],
  ['4.1-nb', 'raw_chunks', 'Data.db', rmSync, /Missing file ".*Data\.db"/],
  ['5.0-da', 'raw_chunks', 'Partitions.db', (file) => flip(file, -9), /Partitions\.db": it does not count/],
  ['5.0-da', 'big_partitions', 'Rows.db', (file) => flip(file, 2), /Rows\.db"/],
])('%s %s: damage to %s is found (%#)', async (recording, name, component, harm, message) => {
  const table = scratchTable(recording, name);
  harm(table.stem + component);
  expect((await faultOf(table)).error).toMatch(message);
});

test('rows out of order are found under good checksums', async () => {
  const table = scratchTable('4.1-nb', 'big_partitions');
  const content = readData(table.stem);
  // A row's flags and clustering header come before its value. The search starts after the first key.
  const at = content.indexOf(Buffer.concat([Buffer.of(0x24, 0), u32(1000)]));
  expect(at).toBeGreaterThan(0);
  content.writeInt32BE(7, at + 2);
  writeData(table.stem, content);
  expect((await faultOf(table)).error).toContain('the rows of a partition are out of order');
});

test("a change to a component is found by ScyllaDB's digest of it", async () => {
  const table = scratchTable('3.11-me', 'statics');
  writeScylla(table.stem);
  edit(`${table.stem}Filter.db`, (bytes) => bytes.fill(0xff, 8));
  expect((await faultOf(table)).error).toMatch(/Filter\.db": its checksum is \d+, but ".*Scylla\.db"/);
});

test('a wrong bound in a row index is found', async () => {
  const table = scratchTable('4.1-nb', 'big_partitions');
  // A block starts with its first and last row: for each, the kind 4, a header of 0, and an int.
  edit(`${table.stem}Index.db`, (bytes) =>
    Buffer.from(bytes.toString('hex').replace(/(?<=040000)00(?=....04000000)/g, '7f'), 'hex'),
  );
  expect((await faultOf(table)).error).toMatch(/Index\.db": its bound for the block/);
});

test.each([
  ['byte-ordered', 'random_801'],
  ['4.1-nb', 'columns_131'],
  ['5.0-da', 'columns_63'],
])('%s %s: the Statistics.db of an SSTable of about the same size is refused', async (recording, name) => {
  const table = scratchTable(recording, name);
  const [first, second] = stems(table.directory);
  copyFileSync(`${first}Statistics.db`, `${second}Statistics.db`);
  await expect(rowsOf(`FROM ${table.sql()}`)).rejects.toThrow(/-2-b..-Statistics\.db": .*another SSTable's/);
});

// Cassandra 5.0.9 scrubbed this file after three of its chunks were damaged, and then counted 378 rows.
test('an SSTable from which a scrub dropped partitions is sound', async () => {
  const directory = join(unpacked, 'scrubbed');
  expect(await rowsOf(`SELECT count(*) AS n FROM read_sstables(${sqlText(directory)})`)).toEqual([{ n: '378' }]);
  expect(await verify(directory)).toMatchObject([{ ok: true }]);
});
