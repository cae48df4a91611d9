// Plans the comparison of two sources, which the core reads in one merge.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { View } from '../../assembly/abi.js';
import type { OutputColumn } from '../columns/output-columns.js';
import { badArgument } from '../errors.js';
import { readDigest } from '../format/digest.js';
import type { SSTable } from '../format/sstable.js';
import { readStatistics } from '../format/statistics.js';
import { parseStats } from '../format/stats.js';
import { intersection, overlapping } from '../index/ring.js';
import { planSplits, type Split } from '../index/splits.js';
import { microsecondsOf, secondsOf } from '../moment.js';
import type { Moment } from '../options.js';
import { canRead } from '../schema/compatibility.js';
import { isKey, type TableSchema } from '../schema/table-schema.js';
import { cqlTypeName } from '../schema/type-name.js';
import type { Section, TableFiles } from '../source/table.js';
import { readWhole } from '../storage/open.js';
import { planSide, type ScanOptions, type ScanPlan, type Side, threadCount } from './plan.js';

export interface Compared {
  readonly schema: TableSchema;
  readonly files: TableFiles;
  readonly now?: Moment;
}

/** Refuses two schemas that cannot be one table's. Columns may have been added, dropped or, in the key, renamed. */
export function checkComparable(old: TableSchema, current: TableSchema): void {
  if (old.superColumn || current.superColumn) throw badArgument('sstable_changes does not compare super-column tables.');
  const [oldKey, key] = [old, current].map(({ columns }) => columns.filter(isKey));
  const sameKey =
    oldKey!.length === key!.length &&
    key!.every(({ kind, type, descending }, i) => {
      const before = oldKey![i]!;
      return before.kind === kind && !before.descending === !descending && canRead(type, before.type, 'order');
    });
  if (!sameKey) throw badArgument('The two sources have different primary keys, so they are not the same table.');
  for (const { name, type } of current.columns.filter((column) => !isKey(column))) {
    const before = old.columns.find((column) => column.name === name && !isKey(column));
    if (!before || canRead(type, before.type, 'bytes')) continue;
    throw badArgument(
      `Column "${name}" is ${cqlTypeName(before.type)} in the old source and ${cqlTypeName(type)} in the new. ` +
        'Give the new schema as "schema", so that both are read with it.',
    );
  }
}

/** The ring cut at the ends of both sources' sections, each part with the files of both. */
function overlay(old: readonly Section[], current: readonly Section[]): Section[] {
  const marked = new Map(old.flatMap(({ sstables }) => sstables).map((sstable) => [sstable, { ...sstable, old: true }]));
  const rangesOf = (sections: readonly Section[]) => sections.map(({ range }) => range);
  const others = overlapping(rangesOf(old), rangesOf(current));
  return old.flatMap(({ range, sstables }, i) =>
    others[i]!.map((j) => ({
      range: intersection(range, current[j]!.range)!,
      sstables: [...sstables.map((sstable) => marked.get(sstable)!), ...current[j]!.sstables],
    })),
  );
}

/** Equal for two copies of one SSTable, if none of its TTLs can run out between the two clocks. */
function identityBetween(sstable: SSTable, earlier: number, later: number): string | SSTable {
  const { 'Statistics.db': statistics, 'Digest.crc32': digest, 'Data.db': data } = sstable.components;
  const stats = parseStats(readStatistics(statistics!, sstable.version).stats, sstable.version);
  const { maxTtl, minLocalDeletionTime = 0, maxLocalDeletionTime = Number.POSITIVE_INFINITY } = stats;
  if (maxTtl > 0 && earlier < later && minLocalDeletionTime <= later && maxLocalDeletionTime > earlier) return sstable;
  const checksum = digest ? readDigest(digest).value : sstable.name.slice(sstable.name.lastIndexOf('/'));
  return `${data!.size} ${checksum} ${createHash('sha256').update(readWhole(statistics!)).digest('hex')}`;
}

/** Leaves out the splits in which both sources have the very same files, and so the same rows. */
function changedSplits(splits: readonly Split[], old: Side, current: Side): readonly Split[] {
  if (old.rules !== current.rules || !isDeepStrictEqual(old.schema, current.schema)) return splits;
  const [earlier, later] = [Math.min(old.now, current.now), Math.max(old.now, current.now)];
  const known = new Map<SSTable, string | SSTable>();
  const identityOf = (sstable: SSTable) =>
    known.get(sstable) ?? known.set(sstable, identityBetween(sstable, earlier, later)).get(sstable)!;
  return splits.filter(({ sstables }) => {
    const surplus = new Map<unknown, number>();
    const tally = (key: (sstable: SSTable) => unknown) => {
      surplus.clear();
      for (const sstable of sstables) surplus.set(key(sstable), (surplus.get(key(sstable)) ?? 0) + (sstable.old ? 1 : -1));
      return [...surplus.values()].some(Boolean);
    };
    return tally(({ dataLength }) => dataLength) || tally(identityOf);
  });
}

export function planChanges(
  old: Compared,
  current: Compared,
  options: ScanOptions,
  { columns, startedAt }: { readonly columns: readonly OutputColumn[]; readonly startedAt: number },
): ScanPlan {
  const sideOf = ({ schema, files, now }: Compared, parameter: string) =>
    planSide(
      schema,
      files,
      now === undefined ? (files.takenAt ?? Math.floor(startedAt / 1000)) : secondsOf(microsecondsOf(parameter, now)),
    );
  const [before, after] = [sideOf(old, 'old_now'), sideOf(current, 'new_now')];
  const partitioners = new Set([old, current].flatMap(({ files }) => (hasFiles(files) ? [files.partitioner] : [])));
  if (partitioners.size > 1)
    throw badArgument('The two sources have different partitioners, so their rows are in different orders.');
  const [partitioner = current.files.partitioner] = partitioners;
  const files = { partitioner, sections: overlay(old.files.sections, current.files.sections), release() {} };
  const splits = changedSplits(planSplits(current.schema, files, options, threadCount(options)), before, after);
  return { ...after, old: before, view: View.Changes, columns, partitioner, splits };
}

const hasFiles = ({ sections }: TableFiles): boolean => sections.some(({ sstables }) => sstables.length > 0);
