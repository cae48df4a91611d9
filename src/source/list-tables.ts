import { badArgument } from '../errors.js';
import type { ReadOptions, Source } from '../options.js';
import { currentTableIds } from '../schema/resolve-schema.js';
import { formatTableName, matchTableName, type TableName } from '../schema/table-name.js';
import { listClusterTables } from '../sidecar/list-tables.js';
import { willList } from '../storage/storage.js';
import { refuseSharedFolders } from './backup/open-backup.js';
import { groupByTable, idOf, refuseMixture, withoutShadowed } from './choose-table.js';
import { findDirectories, type Place } from './find-directories.js';
import { fixedDirectories, type ListedSSTables, schemaFinder, schemaRequest, searchPaths } from './open-table.js';
import { resolveSource, sidecarUrl } from './resolve-source.js';

export interface ListedTable extends TableName {
  /** Its directories: one for each data directory and node. */
  readonly paths: readonly string[];
  /** The arguments that open it, from any working directory. */
  readonly reach: { readonly source: Source; readonly table_name?: string };
  /** Lists its files. The size leaves out the files of indexes made with CREATE INDEX. */
  measure(): { sstableCount: number; sizeBytes: number };
  /** Absent for a cluster's table. */
  list?(): ListedSSTables;
}

function liveSSTables(places: readonly Place[]): ListedSSTables['sstables'] {
  refuseMixture(places);
  return fixedDirectories(places).withListing(true, (listing) => listing.sstables);
}

function measure(places: readonly Place[]): ReturnType<ListedTable['measure']> {
  const sstables = liveSSTables(places);
  const files = sstables.flatMap(({ components }) => Object.values(components));
  return { sstableCount: sstables.length, sizeBytes: files.reduce((sum, { size }) => sum + size, 0) };
}

/** A table's directories, by incarnation: the current one alone if it is known. */
function incarnations(all: readonly Place[], currentId: string | undefined): Place[][] {
  const places = withoutShadowed(all);
  const ids = [...new Set(places.flatMap((place) => idOf(place) ?? []))];
  if (ids.length < 2) return [places];
  return ids
    .filter((id) => id === currentId || !ids.includes(currentId!))
    .map((id) => places.filter((place) => (idOf(place) ?? id) === id));
}

/** The tables under a source, and the name of the backup that `latest` stands for. */
export function listTables(source: Source, options: ReadOptions = {}): { tables: ListedTable[]; backup?: string } {
  const url = sidecarUrl(source);
  if (url) return { tables: listClusterTables(url, options) };
  const { paths, backup } = searchPaths(source, options);
  const all = findDirectories(paths, true);
  if (!backup) refuseSharedFolders(all);
  const groups = groupByTable(all);
  const wanted = options.table_name === undefined ? groups : matchTableName(options.table_name, groups);
  if (wanted.length === 0)
    throw badArgument(`The source has no table "${options.table_name}". Leave out table_name to list all.`);

  const absolute = resolveSource(source, options).map(({ path }) => path);
  const areNamed = all.every((place) => idOf(place) || place.via === 'search');
  const reach = (table: TableName, own: readonly string[]): ListedTable['reach'] => {
    if (groups.length === 1) return { source: absolute, table_name: options.table_name };
    return areNamed ? { source: absolute, table_name: formatTableName(table) } : { source: own };
  };

  const currentIds = currentTableIds(schemaRequest(all, options));
  willList(wanted.flatMap(({ places }) => places));
  const tables = wanted.flatMap(({ keyspace, name, places: found }) => {
    const currentId = currentIds?.get(`${keyspace}.${name}`);
    // DROP TABLE leaves the directory behind, without its SSTables.
    const isDropped = (places: Place[]) => currentIds && !currentId && places.some(idOf) && measure(places).sstableCount === 0;
    return incarnations(found, currentId)
      .filter((places) => !isDropped(places))
      .map((places): ListedTable => {
        const own = places.map(({ path }) => path);
        const list = () => ({ sstables: liveSSTables(places), findSchema: schemaFinder(places, options, backup) });
        return { keyspace, name, paths: own, reach: reach({ keyspace, name }, own), measure: () => measure(places), list };
      });
  });
  return { tables, backup: backup?.name };
}
