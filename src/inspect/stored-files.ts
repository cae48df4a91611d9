// The SSTables of a source one by one, for the functions that report on files. A damaged one does not hide the others.
import { SSTableError } from '../errors.js';
import type { Component, SSTable } from '../format/sstable.js';
import { keySpans } from '../index/keys.js';
import { openIndex } from '../index/open-index.js';
import { tokenIn } from '../index/partition-index.js';
import { type Parameter, type ReadOptions, SIDECAR_PARAMETERS, SOURCE_PARAMETERS, type Source } from '../options.js';
import { headerSchema } from '../schema/header-schema.js';
import type { TableSchema } from '../schema/table-schema.js';
import { SeveralTables } from '../source/choose-table.js';
import { listTables } from '../source/list-tables.js';
import type { SSTableFiles } from '../source/live-files.js';
import { type ListedSSTables, listSSTables, openTable } from '../source/open-table.js';
import { parseSSTables } from '../source/parse-sstables.js';
import { sidecarUrl } from '../source/resolve-source.js';

export const FILE_PARAMETERS: readonly Parameter[] = [...SOURCE_PARAMETERS, 'keys', ...SIDECAR_PARAMETERS];

export interface StoredFiles {
  readonly sstables: readonly SSTableFiles[];
  /** A component that the source has, but does not serve. */
  readonly withheld?: Component;
  /** A schema to decode one of them with. */
  schemaOf(sstable: SSTable): TableSchema;
  /** Whether a compaction has removed one since the listing. */
  isGone(name: string): boolean;
  release(): void;
}

/** One of several tables, whose files cannot be listed. */
interface Unlisted {
  readonly name: string;
  readonly error: SSTableError;
}

export const isFault = (error: unknown): error is SSTableError => error instanceof SSTableError && error.kind !== 'interrupted';

function unlessRefused<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (isFault(error)) return undefined;
    throw error;
  }
}

function filesOf(list: () => ListedSSTables, options: ReadOptions): StoredFiles {
  const { sstables, findSchema } = list();
  const readable = () => sstables.flatMap((each) => unlessRefused(() => parseSSTables([each])) ?? []);
  let table: { schema?: TableSchema } | undefined;
  return {
    sstables,
    // A file's own header is enough, unless it is one of Cassandra 3's that leave the layout in doubt.
    schemaOf(sstable) {
      const own = options.schema === undefined ? unlessRefused(() => headerSchema([sstable])) : undefined;
      if (own) return own;
      table ??= { schema: unlessRefused(() => findSchema(readable())) };
      // If one file's header spoils the table's schema, the others are not to blame.
      return table.schema ?? findSchema([sstable]);
    },
    isGone: (name) => !list().sstables.some((sstable) => sstable.name === name),
    release() {},
  };
}

function clusterFiles(source: Source, options: ReadOptions): StoredFiles {
  const { schema, open } = openTable(source, options);
  const { sections, release } = open();
  const sstables = [...new Map(sections.flatMap(({ sstables }) => sstables).map((each) => [each.name, each])).values()];
  return { sstables, withheld: 'Digest.crc32', schemaOf: () => schema, isGone: () => false, release };
}

/** The source's table or, where it holds several and nothing speaks of one, each of them. */
export function storedTables(source: Source, options: ReadOptions): { tables: StoredFiles[]; unlisted: Unlisted[] } {
  const found = { tables: [] as StoredFiles[], unlisted: [] as Unlisted[] };
  try {
    found.tables.push(sidecarUrl(source) ? clusterFiles(source, options) : filesOf(() => listSSTables(source, options), options));
    return found;
  } catch (error) {
    if (!(error instanceof SeveralTables) || (options.keys ?? options.schema) !== undefined) throw error;
  }
  for (const { list, paths } of listTables(source, options).tables) {
    try {
      found.tables.push(filesOf(list!, options));
    } catch (error) {
      if (!isFault(error) || error.kind === 'argument') throw error;
      found.unlisted.push({ name: paths[0]!, error });
    }
  }
  return found;
}

/** With the option `keys`: whether the file's index or bloom filter admits one of them. */
export function mayHoldKeys(files: StoredFiles, sstable: SSTable, { keys }: ReadOptions): boolean {
  if (keys === undefined) return true;
  const schema = files.schemaOf(sstable);
  const index = openIndex(sstable, schema);
  try {
    return keySpans(schema, { keys }, (key) => tokenIn(sstable, key))!.some((span) => index.locate(span));
  } finally {
    index.close();
  }
}
