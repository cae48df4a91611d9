import { badArgument } from '../errors.js';
import type { SSTable } from '../format/sstable.js';
import type { ReadOptions, Source } from '../options.js';
import { currentTableId, resolveSchema, type SchemaRequest } from '../schema/resolve-schema.js';
import type { TableSchema } from '../schema/table-schema.js';
import { sidecarTable } from '../sidecar/table.js';
import type { Directory } from '../storage/storage.js';
import { type OpenedBackup, openBackup, refuseSharedFolders } from './backup/open-backup.js';
import { chooseTable, currentIncarnation, idOf, refuseMixture } from './choose-table.js';
import { TableDirectories } from './directory-table.js';
import { findDirectories, type Place } from './find-directories.js';
import type { SSTableFiles } from './live-files.js';
import { resolveSource, sidecarUrl } from './resolve-source.js';
import type { Table } from './table.js';

export interface OpenOptions extends ReadOptions {
  /** Whether the files' headers may stand in for a schema that is not found. Default: true. */
  readonly allowHeaders?: boolean;
}

export const fixedDirectories = (found: readonly Directory[]): TableDirectories =>
  new TableDirectories(() => found.map((each) => ({ via: 'named', ...each })));

/** What schema discovery needs to know, short of the table's own files. */
export function schemaRequest(directories: readonly Directory[], options: OpenOptions): SchemaRequest {
  const { schema, table_name, allowHeaders } = options;
  return {
    schema,
    table_name,
    allowHeaders,
    directories,
    sstables: () => [],
    openDirectories: (found, known) => ({ schema: known, open: fixedDirectories(found).open }),
  };
}

export const schemaFinder =
  (places: readonly Place[], options: OpenOptions, backup?: OpenedBackup) =>
  (sstables: readonly SSTable[]): TableSchema =>
    resolveSchema({
      ...schemaRequest(places, options),
      sstables: () => sstables,
      get cql() {
        return backup?.cql();
      },
    });

/** A function that finds the table's directories as they are now. */
function locator(paths: readonly Directory[], options: OpenOptions): () => Place[] {
  const currentIds = new Map<string, string | undefined>();
  return () => {
    const found = findDirectories(paths, options.table_name !== undefined);
    const all = chooseTable(found, options.table_name, options.schema !== undefined);
    const places = currentIncarnation(all, (ids) => {
      if (!currentIds.has(String(ids))) currentIds.set(String(ids), currentTableId(schemaRequest(all, options)));
      return currentIds.get(String(ids));
    });
    refuseMixture(places);
    return places;
  };
}

/** The paths to search: the source's own, or the data directories of the backup that it holds. */
export function searchPaths(source: Source, options: ReadOptions): { paths: readonly Directory[]; backup?: OpenedBackup } {
  const paths = resolveSource(source, options);
  if (options.backup === undefined) return { paths };
  const backup = openBackup(paths, options.backup);
  return { paths: backup.dataDirectories, backup };
}

function findTable(source: Source, options: OpenOptions) {
  const { paths, backup } = searchPaths(source, options);
  const locate = locator(paths, options);
  const places = locate();
  if (!backup) refuseSharedFolders(places);
  const id = places.map(idOf).find(Boolean);
  const directories = new TableDirectories(() => {
    const now = locate();
    if (now.map(idOf).find(Boolean) === id) return now;
    throw badArgument(`The table in "${places[0]!.path}" has been dropped and created again. Prepare the query anew.`);
  });
  return { paths, directories, backup, findSchema: schemaFinder(places, options, backup) };
}

/** Finds a source's table and its schema. */
export function openTable(source: Source, options: OpenOptions = {}): Table {
  const url = sidecarUrl(source);
  if (url) return sidecarTable(url, options);
  const { paths, directories, backup, findSchema } = findTable(source, options);
  if (backup && backup.started === undefined && options.now === undefined && options.as_of === undefined) {
    throw badArgument(
      `The backup '${backup.name}' is not in Medusa's index, so the time at which to judge its TTLs is unknown. ` +
        'Give `now`, or copy the "index" folder too.',
    );
  }
  const sstables = directories.peek();
  return {
    schema: findSchema(sstables),
    estimatedRows: sstables.reduce((sum, { estimatedRows }) => sum + estimatedRows, 0),
    open(how) {
      for (const { storage } of paths) storage.refresh?.();
      const files = directories.open(how);
      return backup ? { ...files, takenAt: backup.started, defaultNow: backup.started } : files;
    },
  };
}

/** The files of a table's live SSTables, neither read nor pinned, so that damaged ones are listed too. */
export interface ListedSSTables {
  readonly sstables: readonly SSTableFiles[];
  findSchema(sstables: readonly SSTable[]): TableSchema;
}

export function listSSTables(source: Source, options: ReadOptions = {}): ListedSSTables {
  const { directories, findSchema } = findTable(source, options);
  return { sstables: directories.withListing(true, ({ sstables }) => sstables), findSchema };
}
