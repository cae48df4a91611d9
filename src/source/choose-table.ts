// Sorts a source's directories into tables, and refuses a mixture whose merge would not be the server's rows.
import { basename, dirname } from 'node:path';
import { badArgument, SSTableError } from '../errors.js';
import { formatTableName, listTableNames, matchTableName, type TableName } from '../schema/table-name.js';
import { type TablePath, tableOfPath } from '../schema/table-path.js';
import type { Place } from './find-directories.js';
import { hasTableId, holdsSSTables, LIVE_FOLDERS, type Role, roleOf } from './layout.js';

/** The directories that bear one table's name, of every incarnation. */
export interface FoundTable extends TableName {
  readonly places: Place[];
}

const tableOf = ({ path }: Place): TablePath => tableOfPath(LIVE_FOLDERS.includes(basename(path)) ? dirname(path) : path);

export const idOf = (place: Place): string | undefined => tableOf(place).id;

/**
 * Directories that the source points at are one table if they have one id, wherever they were copied to. Under a data
 * directory the keyspace counts too: `shop.old/` beside `shop/` holds a copy from another time.
 */
export function groupByTable(places: readonly Place[]): FoundTable[] {
  const byName = new Map<string, FoundTable>();
  const byId = new Map<string | undefined, FoundTable>();
  for (const place of places.toSorted((a, b) => Number(b.via === 'search') - Number(a.via === 'search'))) {
    const { keyspace, name, id } = tableOf(place);
    const named = byName.get(formatTableName({ keyspace, name }));
    const table = named ?? (place.via === 'search' ? undefined : byId.get(id)) ?? { keyspace, name, places: [] };
    table.places.push(place);
    byName.set(formatTableName(table), table);
    if (id && !byId.has(id)) byId.set(id, table);
  }
  return [...byName.values()];
}

/** The source holds several tables, and none was named. */
export class SeveralTables extends SSTableError {}

function chooseByName(tables: readonly FoundTable[], tableName: string | undefined, hasSchema: boolean): FoundTable {
  const outright = tables.every(({ places }) => places.every(({ via }) => via !== 'search'));
  const isSystem = ({ keyspace }: FoundTable) => Number(keyspace?.startsWith('system'));
  const names = () => listTableNames(tables.toSorted((a, b) => isSystem(a) - isSystem(b)));
  // With one table and a schema, `table_name` picks from the schema.
  if (tables.length === 1 && (tableName === undefined || (outright && hasSchema))) return tables[0]!;
  if (tableName === undefined) {
    throw new SeveralTables(
      'argument',
      `The source holds ${tables.length} tables: ${names()}. Choose one with table_name := 'keyspace.table'.`,
    );
  }
  let matches = matchTableName(tableName, tables);
  // The parent of a table directory that was copied need not be its keyspace.
  if (matches.length === 0 && tables.length === 1 && outright) {
    matches = matchTableName(tableName.replace(/^[^.]*\./, ''), tables);
  }
  if (matches.length === 1) return matches[0]!;
  if (matches.length === 0) throw badArgument(`The source has no table "${tableName}". Its tables are: ${names()}.`);
  throw badArgument(`"${tableName}" could be ${listTableNames(matches)}. Give it as 'keyspace.table'.`);
}

/** The directories, of every incarnation, of the one table that is meant. */
export function chooseTable(places: readonly Place[], tableName: string | undefined, hasSchema: boolean): Place[] {
  // A directory with no id in its name may be called anything, unless it was found among those of other tables.
  const globbed = places.filter(({ via }) => via === 'glob');
  const amongTables = globbed.some(idOf) || (tableName && matchTableName(tableName, groupByTable(globbed)).length > 0);
  const isNameless = (place: Place) => !idOf(place) && (place.via === 'named' || (place.via === 'glob' && !amongTables));
  const tables = groupByTable(places.filter((place) => !isNameless(place)));
  return [...(tables.length > 0 ? chooseByName(tables, tableName, hasSchema).places : []), ...places.filter(isNameless)];
}

/** Of one table's directories, Cassandra prefers one from before 2.1, which has no id, to one beside it that has. */
export function withoutShadowed(places: readonly Place[]): Place[] {
  const keyspaceOf = ({ path }: Place) => dirname(roleOf(path).owner);
  const old = new Set(places.filter((place) => place.via !== 'named' && !idOf(place)).map(keyspaceOf));
  return places.filter((place) => place.via === 'named' || !idOf(place) || !old.has(keyspaceOf(place)));
}

/** Leaves out what remains of a table that was dropped and created again. `currentId` is asked only if need be. */
export function currentIncarnation(all: readonly Place[], currentId: (ids: readonly string[]) => string | undefined): Place[] {
  const places = withoutShadowed(all);
  const ids = [...new Set(places.flatMap((place) => idOf(place) ?? []))];
  if (ids.length < 2) return places;
  const id = currentId(ids);
  const isCurrent = (place: Place) => (idOf(place) ?? id) === id;
  if (id && ids.includes(id) && places.every((place) => isCurrent(place) || place.via !== 'named'))
    return places.filter(isCurrent);
  const examples = ids.map((each) => `"${places.find((place) => idOf(place) === each)!.path}"`);
  throw badArgument(
    `${examples.join(' and ')} have different table ids: the table was dropped and created again, and their rows must not be ` +
      'merged. Give only the directories of the id that system_schema.tables has.',
  );
}

const DESCRIPTIONS: Record<Role['kind'], string> = {
  live: 'live files',
  snapshot: 'a snapshot',
  backups: 'incremental backups',
  upload: 'files that wait to be loaded',
  index: 'a secondary index',
};

/** A folder that is called `snapshots` or `backups` outside a table directory is nothing special. */
function provenRole({ storage, path }: Place): Role {
  const role = roleOf(path);
  const isProven = role.kind === 'live' || hasTableId(role.owner) || holdsSSTables(storage.list(role.owner) ?? []);
  return isProven ? role : { owner: path, kind: 'live' };
}

/** Refuses directories that hold different states of one table. */
export function refuseMixture(places: readonly Place[]): void {
  const index = places.find(({ path }) => roleOf(path).kind === 'index');
  if (index) {
    throw badArgument(`"${index.path}" holds a secondary index, not a table. Give "${dirname(index.path)}" instead.`);
  }
  if (places.length < 2) return;
  const roles = places.map((place) => ({ ...provenRole(place), path: place.path }));
  // A copy under a name of its own may be of live files or of a snapshot.
  const known = roles.filter(
    (role) => hasTableId(role.owner) || roles.some((other) => other !== role && other.owner === role.owner),
  );
  for (const role of known) {
    const other = known.find(({ kind, owner, tag }) => kind !== role.kind || (owner === role.owner && tag !== role.tag));
    if (!other) continue;
    throw badArgument(
      `The source mixes ${DESCRIPTIONS[role.kind]} ("${role.path}") with ${DESCRIPTIONS[other.kind]} ("${other.path}"). ` +
        'Merging two states of a table can bring deleted rows back. Give only one of them.',
    );
  }
}
