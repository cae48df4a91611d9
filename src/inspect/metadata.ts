// What Cassandra's sstablemetadata prints, from the small components alone.
import { Core } from '../core/core.js';
import { corrupt } from '../errors.js';
import { ByteReader } from '../format/byte-reader.js';
import { INCLUSIVE_END, INCLUSIVE_START, type Prefix } from '../format/clustering-prefix.js';
import type { SSTable } from '../format/sstable.js';
import { parseValidation, readStatistics, type Validation } from '../format/statistics.js';
import { type Bucket, type Histogram, parseStats, parseStatsTail, type Stats, type StatsTail } from '../format/stats.js';
import { formatToken } from '../format/token.js';
import { IndexFiles } from '../index/index-files.js';
import { type KeyRange, tokenIn } from '../index/partition-index.js';
import type { ReadOptions, Source } from '../options.js';
import { CoreTypes } from '../scan/core-types.js';
import { headerTypes } from '../schema/header-types.js';
import { type CqlType, innerTypes } from '../schema/types.js';
import { parseSSTables } from '../source/parse-sstables.js';
import { mayHoldKeys, storedTables } from './stored-files.js';

/** The values of a key, one for each column, as text. */
type Values = readonly (string | null)[];

export interface Metadata extends Validation, Omit<Stats, 'bounds'>, Omit<StatsTail, 'bounds' | 'keyRange'> {
  readonly sstable: SSTable;
  readonly first?: { readonly token: string; readonly key: Values };
  readonly last?: Metadata['first'];
  /** Absent before `md`, where they may be wrong. */
  readonly start?: { readonly inclusive: boolean; readonly values: Values };
  readonly end?: Metadata['start'];
}

export function* readMetadata(source: Source, options: ReadOptions): Generator<Metadata, void> {
  const { tables, unlisted } = storedTables(source, options);
  try {
    if (unlisted[0]) throw unlisted[0].error;
    const core = new Core();
    for (const files of tables) {
      for (const sstable of parseSSTables(files.sstables)) {
        if (mayHoldKeys(files, sstable, options)) yield metadataOf(core, sstable);
      }
    }
  } finally {
    for (const files of tables) files.release();
  }
}

function keyRangeOf(sstable: SSTable): KeyRange | undefined {
  if (sstable.keyRange || sstable.dataLength === 0) return sstable.keyRange;
  const index = new IndexFiles(sstable);
  try {
    return index.partitions.keyRange();
  } finally {
    index.close();
  }
}

function metadataOf(core: Core, sstable: SSTable): Metadata {
  const { version, components, partitioner } = sstable;
  const file = components['Statistics.db']!;
  const statistics = readStatistics(file, version);
  const stats = parseStats(statistics.stats, version);
  const tail = parseStatsTail(statistics.stats, version, stats);
  const types = headerTypes(sstable);
  const keys = keyRangeOf(sstable);
  const keySource =
    (!sstable.keyRange && (components['Summary.db'] ?? components['Index.db'] ?? components['Partitions.db'])) || file;

  core.wasm.reset();
  const coreTypes = new CoreTypes(core);
  const text = (type: CqlType, value: Uint8Array | null, from: string) => {
    core.host = {
      ...core.host,
      damaged(_, cause) {
        throw corrupt(from, cause);
      },
    };
    return value && String(core.contentOf(core.wasm.renderValue(coreTypes.shared(type), core.copyIn(value), value.length)));
  };
  const describeKey = (key: Uint8Array) => {
    const input = new ByteReader(key, keySource.name);
    const part = (type: CqlType) => text(type, input.bytes(input.u16() + 1).subarray(0, -1), keySource.name);
    return {
      token: formatToken(partitioner, tokenIn(sstable, key)),
      key: types.key.kind === 'composite' ? innerTypes(types.key).map(part) : [text(types.key, key, keySource.name)],
    };
  };
  const describeBound = ({ kind, values }: Prefix) => ({
    inclusive: kind === INCLUSIVE_START || kind === INCLUSIVE_END,
    values: types.clustering.slice(0, values.length).map(({ type }, i) => text(type, values[i]!, file.name)),
  });
  const bounds = version.legacy && version.name < 'md' ? undefined : (tail.bounds ?? stats.bounds);
  return {
    ...parseValidation(statistics.validation),
    ...stats,
    ...tail,
    sstable,
    first: keys && describeKey(keys.first),
    last: keys && describeKey(keys.last),
    start: bounds && describeBound(bounds.start),
    end: bounds && describeBound(bounds.end),
  };
}

/** The upper bound of the bucket that holds the value at this rank, from 0 to 1. */
export function percentile({ buckets, count }: Histogram, rank: number): number {
  let below = 0;
  for (const bucket of buckets) {
    below += bucket.count;
    if (below >= Math.ceil(count * rank)) return bucket.value;
  }
  return 0;
}

/** How many tombstones date from before `time`. Each bucket is taken to spread evenly around its own time. */
function tombstonesBefore(dropTimes: readonly Bucket[], time: number): number {
  const total = (buckets: readonly Bucket[]) => buckets.reduce((sum, { count }) => sum + count, 0);
  const after = dropTimes.findIndex(({ value }) => value > time);
  if (after <= 0) return after < 0 ? total(dropTimes) : 0;
  const [left, right] = [dropTimes[after - 1]!, dropTimes[after]!];
  const share = (time - left.value) / (right.value - left.value);
  return total(dropTimes.slice(0, after)) - left.count / 2 + (left.count + ((right.count - left.count) * share) / 2) * share;
}

/** Cassandra's estimate of the tombstones from before `time`, in seconds, for each cell. */
export function droppableTombstoneRatio({ cellCounts, tombstoneDropTimes }: Metadata, time: number): number {
  const cells = Math.ceil(cellCounts.maxSum / cellCounts.count) * cellCounts.count;
  return cells > 0 ? tombstonesBefore(tombstoneDropTimes, time) / cells : 0;
}
