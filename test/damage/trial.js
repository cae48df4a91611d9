// One trial: damage a copy of a table as its seed says, read it in every way, and judge the outcomes.
import { createHash } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { scan } from '../../dist/index.js';
import { componentsOf, copyOf, readData, rename, stems, writeData, writeScylla } from '../support/assemble.js';
import { seeded } from '../support/random.js';
import { recordedTable, sqlName, sqlText, tableNames, unpacked } from '../support/recordings.js';
import { damage, forge } from './mutations.js';

// The trie writer imports TypeScript, which Node alone does not run.
const outfile = join(unpacked, 'scylla-trie.js');
const entryPoints = [join(import.meta.dirname, '../support/scylla-trie.js')];
const assemble = { path: import.meta.resolve('../support/assemble.js'), external: true };
const plugins = [{ name: 'one assemble.js', setup: ({ onResolve }) => onResolve({ filter: /assemble\.js$/ }, () => assemble) }];
await build({ entryPoints, outfile, plugins, bundle: true, packages: 'external', format: 'esm', platform: 'node' });
const { convertToTries } = await import(pathToFileURL(outfile));

const withDictionary = (compressor) => (stem) => {
  const content = readData(stem);
  writeData(stem, content, { compressor, dictionary: content.subarray(0, 2000) });
};

const asCassandra6 = (version) => (stem) =>
  withDictionary('ZstdDictionaryCompressor')(rename(stem, version + basename(stem).slice(2)));

function asScylla(stem) {
  withDictionary('LZ4WithDictsCompressor')(stem);
  writeScylla(stem);
}

const eachFile = (convert) => (directory) => stems(directory).forEach(convert);

/** A recording, how to make another format of a table's directory, and the tables to use if not all. */
const FORMATS = [
  ...['3.11-me', '4.1-nb', '5.0-oa', '5.0-da', 'upgraded', 'random-partitioner', 'byte-ordered', 'lookups'].map((name) => [name]),
  ['5.0-oa', eachFile(asCassandra6('pa'))],
  ['5.0-da', eachFile(asCassandra6('ea'))],
  ['3.11-me', eachFile(asScylla)],
  ['3.11-me', (directory) => convertToTries(directory, 'mt'), ['big_partitions', 'range_deletes']],
];

const MAX_ROWS = 20_000;

const textOf = (value) => (value instanceof Uint8Array ? Buffer.from(value).toString('latin1') : String(value));

/** A table with its files in a directory of their own, and the ways to read it. */
class Subject {
  #queries = [];

  constructor(connection, table, convert) {
    this.connection = connection;
    this.table = table;
    this.directory = copyOf(table.directories[0]);
    convert?.(this.directory);
  }

  async rows(sql) {
    return (await this.connection.runAndReadAll(sql)).getRowsJson();
  }

  call(directory) {
    return this.table.sql().replace(this.table.directories[0], directory);
  }

  /** A hash of the rows of a scan, as text and in their order. */
  async scan(directory, options) {
    const hash = createHash('md5');
    // Arrow's getters throw on times that a JavaScript number cannot hold.
    const scalar_types = { timestamp: 'BIGINT', time: 'BIGINT' };
    for await (const batch of scan(directory, { ...this.table.options, scalar_types, ...options })) {
      const columns = batch.schema.fields.map((_, i) => [...batch.getChildAt(i)]);
      for (let row = 0; row < batch.numRows; row++) hash.update(columns.map((values) => textOf(values[row])).join('\0'));
    }
    return hash.digest('hex');
  }

  /** One of a few sets of queries, with their answers from the sound files. */
  async queriesFor(variant) {
    if (!this.#queries[variant]) {
      const queries = Object.entries(await this.#invent(seeded(variant))).map(([name, query]) => ({ name, query }));
      for (const each of queries) each.expected = await each.query(this.directory);
      this.#queries[variant] = queries;
    }
    return this.#queries[variant];
  }

  /** Named functions from a directory to an answer. */
  async #invent(random) {
    const schema = `schema := ${sqlText(this.table.schema)}`;
    this.columns ??= await this.rows(`SELECT column_name, kind FROM sstable_schema(${sqlText(this.directory)}, ${schema})`);
    const keyColumns = this.columns.filter(([, kind]) => kind === 'partition_key').map(([name]) => name);
    const asText = `types := {${keyColumns.map((name) => `${sqlText(name)}: 'VARCHAR'`)}}`;
    const call = this.call(this.directory).replace(/\)$/, `, ${asText})`);
    this.keys ??= await this.rows(`SELECT DISTINCT ${keyColumns.map(sqlName)} FROM ${call} ORDER BY ALL`);
    this.tokens ??= (await this.rows(`SELECT first_token, last_token FROM sstable_metadata(${sqlText(this.directory)})`)).flat();

    const usable = this.keys.filter((key) => !key.includes(null));
    const keys = usable.length ? [1, 2, 3].map(() => random.pick(usable)).map((key) => (key.length > 1 ? key : key[0])) : [];
    const token_range = [random.pick(this.tokens), random.pick(this.tokens)];
    const splits = random.pick([2, 5, 12]);
    return {
      'SELECT *': async (directory) => String(await this.rows(`SELECT count(*), sum(hash(t)) FROM ${this.call(directory)} t`)),
      sstable_cells: async (directory) => {
        const cells = `SELECT * EXCLUDE (file_name) FROM ${this.call(directory).replace('read_sstables', 'sstable_cells')}`;
        return String(await this.rows(`SELECT count(*), sum(hash(t)) FROM (${cells}) t`));
      },
      [`${splits} splits`]: (directory) => this.scan(directory, { splits, threads: 1 }),
      [`keys ${JSON.stringify(keys).slice(0, 200)}`]: (directory) => this.scan(directory, { keys, threads: 1 }),
      [`tokens ${token_range}`]: (directory) => this.scan(directory, { token_range, threads: 1 }),
    };
  }
}

/** Whether the format can tell that these components are damaged. Cassandra 3's Statistics.db has no checksum. */
const isGuarded = (stem, components) =>
  !(components.includes('Statistics.db') && basename(stem).startsWith('m') && !componentsOf(stem)['Scylla.db']);

export class Trials {
  #subjects = new Map();
  #tables = new Map();

  constructor(connection) {
    this.connection = connection;
  }

  #tablesOf(recording) {
    if (!this.#tables.has(recording)) {
      const all = tableNames(recording).map((name) => recordedTable(recording, name));
      const fit = ({ view, rows, directories }) => !view && rows.length <= MAX_ROWS && stems(directories[0]).length > 0;
      this.#tables.set(recording, all.filter(fit));
    }
    return this.#tables.get(recording);
  }

  #subject(random) {
    const format = random.pick(FORMATS);
    const tables = this.#tablesOf(format[0]).filter(({ name }) => format[2]?.includes(name) ?? true);
    // Few tables have a row index, and they get more than their share.
    const table = (random.below(10) === 0 && tables.find(({ name }) => name === 'big_partitions')) || random.pick(tables);
    const key = `${FORMATS.indexOf(format)} ${table.name}`;
    if (!this.#subjects.has(key)) this.#subjects.set(key, new Subject(this.connection, table, format[1]));
    return [this.#subjects.get(key), tables];
  }

  /** Gives what was done, the outcome, and the faults of the product's that it shows. */
  async run(seed, { keep, onReady }) {
    const random = seeded(seed);
    const [subject, tables] = this.#subject(random);
    const queries = await subject.queriesFor(random.below(3));
    await onReady();
    const directory = copyOf(subject.directory);
    try {
      const stem = random.pick(stems(directory));
      const siblings = stems(subject.directory).filter((other) => basename(other) !== basename(stem));
      const strangers = [...siblings, ...stems(random.pick(tables).directories[0])];
      const before = Object.entries(componentsOf(stem)).map(([component, { name }]) => [component, readFileSync(name)]);
      const forged =
        random.below(4) === 0 && !/Dict/.test(String(Object.fromEntries(before)['CompressionInfo.db']?.subarray(0, 40)));
      const guarded = (components) => !forged && isGuarded(subject.directory + stem.slice(directory.length), components);
      const { components, what } = forged ? forge(random, stem) : damage(random, stem, strangers);
      const label = `${subject.table.name} ${stem}${components.join(' and ')}: ${what}`;
      const changed = before.some(([name, bytes]) => !componentsOf(stem)[name] || !bytes.equals(readFileSync(stem + name)));
      return { label, ...(await this.#judge(subject, queries, directory, stem, guarded(components), changed ? components : [])) };
    } finally {
      if (!keep) rmSync(directory, { recursive: true });
    }
  }

  async #judge(subject, queries, directory, stem, guarded, components) {
    const faults = [];
    let outcome = 'right rows';
    let verifyMustFail = guarded && components.includes('Data.db');
    const attempt = async (name, action) => {
      try {
        return await action();
      } catch ({ message }) {
        outcome = 'error';
        // Without a checksum, damage can look like another schema or another partitioner.
        const foreseen = /Damaged file|Missing file|Cannot read|Column "|schema|partitioner|needs? more memory/.test(message);
        if (!foreseen || (guarded && !message.includes(stem))) faults.push(`${name} failed with: ${message}`);
      }
    };
    for (const { name, query, expected } of queries) {
      const answer = await attempt(name, () => query(directory));
      if (answer === undefined) verifyMustFail ||= guarded && !components.includes('Statistics.db');
      else if (answer !== expected && guarded) faults.push(`${name} gave wrong rows`);
      else if (answer !== expected && outcome !== 'error') outcome = 'other rows, with no checksum to tell';
    }
    const ofScans = outcome;
    await attempt('sstable_metadata', () => subject.rows(`FROM sstable_metadata(${sqlText(directory)})`));
    const call = `sstable_verify(${sqlText(directory)}${basename(stem).startsWith('m') ? `, schema := ${sqlText(subject.table.schema)}` : ''})`;
    const bad = await attempt('sstable_verify', () => subject.rows(`SELECT file_name FROM ${call} WHERE NOT ok`));
    if (bad?.some(([name]) => !name.startsWith(stem))) faults.push(`sstable_verify blamed ${bad}`);
    if (bad?.length === 0 && verifyMustFail) faults.push('sstable_verify found nothing');
    return { outcome: ofScans, faults };
  }
}
