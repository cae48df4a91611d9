import { corrupt, SSTableError } from '../errors.js';
import type { FileRef } from '../storage/storage.js';
import { endsWhole, type Layout, readChecksumInfo, readCompressionInfo, readRange } from './chunks.js';
import { checksumOf, readDigest, verifyDigest } from './digest.js';
import { versionOf } from './file-name.js';
import { readScyllaMetadata } from './scylla.js';
import type { Component, SSTable } from './sstable.js';
import { parseHeader, parseValidation, partitionerOf, readStatistics } from './statistics.js';
import { hasKeyRange, parseStats, parseStatsTail, type Stats } from './stats.js';

export type Components = SSTable['components'];

/** The name of a component, which need not exist, of the SSTable that has these. */
export function componentName(components: Components, component: Component): string {
  const [known, { name }] = Object.entries(components)[0]!;
  return components[component]?.name ?? name.slice(0, name.lastIndexOf(known)) + component;
}

export function required(components: Components, component: Component): FileRef {
  const file = components[component];
  if (file) return file;
  const name = componentName(components, component);
  const remedy = 'Copy all the files of the SSTable, or restore it from a backup or another replica.';
  throw new SSTableError('corrupt', `Missing file "${name}": its SSTable cannot be read without it. ${remedy}`, name);
}

/** The names in TOC.txt, if there is one. */
export function listedComponents({ 'TOC.txt': toc }: Components): string[] | undefined {
  return (
    toc &&
    readRange(toc, 0, 64 << 10)
      .buffer.toString()
      .trim()
      .split(/\s+/)
  );
}

/** Reads an SSTable's small components, and refuses one that is incomplete or of a kind that is not read. */
export function readSSTable(components: Components): SSTable {
  const version = versionOf(componentName(components, 'Data.db'));
  const data = required(components, 'Data.db');
  // ScyllaDB's files follow other rules than Cassandra's of the same version. Only Scylla.db is never encrypted.
  const fromScylla =
    version.legacy &&
    (components['Scylla.db'] || version.index === 'trie' || listedComponents(components)?.includes('Scylla.db'));
  const scylla = fromScylla ? readScyllaMetadata(required(components, 'Scylla.db')) : undefined;
  const statisticsFile = required(components, 'Statistics.db');
  for (const index of version.index === 'big' ? (['Index.db'] as const) : (['Partitions.db', 'Rows.db'] as const)) {
    required(components, index);
  }

  if (scylla?.digests?.['Statistics.db']) verifyDigest(statisticsFile, scylla.digests['Statistics.db']);
  const statistics = readStatistics(statisticsFile, version);
  const partitioner = partitionerOf(parseValidation(statistics.validation), statisticsFile.name);
  const header = parseHeader(statistics.header);
  const stats = parseStats(statistics.stats, version);
  const { compressionRatio } = stats;
  const keyRange = hasKeyRange(version) ? parseStatsTail(statistics.stats, version, stats).keyRange : undefined;
  const layout = components['CompressionInfo.db']
    ? readCompressionInfo(components['CompressionInfo.db'], data, version)
    : components['CRC.db']
      ? readChecksumInfo(components['CRC.db'], data)
      : layoutWithoutTable(components, data, compressionRatio > 0);

  const source = components['CompressionInfo.db'] ?? data;
  const described = { data, statistics: statisticsFile, source, digest: components['Digest.crc32'], layout };
  if (!scylla) checkLength(described, stats.partitionSizes);
  const scrubbed = !scylla && seemsScrubbed(described, compressionRatio);
  // Nothing else guards ScyllaDB's dictionary, and a damaged one gives wrong bytes from good chunks.
  const infoDigest = layout.chunks.dictionary && scylla?.digests?.['CompressionInfo.db'];
  if (infoDigest) verifyDigest(required(components, 'CompressionInfo.db'), infoDigest);
  const single = layout.compressor && layout.dataLength <= layout.chunks.length;
  const digest = single && !scrubbed && components['Digest.crc32'] ? readDigest(components['Digest.crc32']) : undefined;
  const estimatedRows = Math.max(0, Math.min(stats.totalRows, layout.dataLength));
  return {
    name: data.name,
    version,
    components,
    partitioner,
    header,
    scylla,
    ...layout,
    digest,
    keyRange,
    scrubbed,
    estimatedRows,
  };
}

/** The most data that is read only to see whether its digest holds. */
const QUICK_DIGEST_BYTES = 16 << 20;

/** The Statistics.db of another SSTable has good checksums, but would shift every timestamp. These checks give it away. */
interface Described {
  readonly data: FileRef;
  readonly statistics: FileRef;
  /** The file that has the data's length. */
  readonly source: FileRef;
  readonly digest?: FileRef;
  readonly layout: Layout;
}

const mismatch = ({ statistics, source, layout }: Described, what: string) =>
  corrupt(
    statistics.name,
    `it describes ${what}, but "${source.name}" has ${layout.dataLength} bytes; one may be another SSTable's`,
  );

function checkLength(described: Described, { minSum, maxSum }: Stats['partitionSizes']): void {
  const { dataLength } = described.layout;
  if (!(dataLength >= minSum && dataLength <= maxSum)) throw mismatch(described, `${minSum} to ${maxSum} bytes of partitions`);
}

/**
 * A scrub that takes back part of a partition leaves those bytes in the compression ratio, and in the digest. Any other
 * ratio that does not fit is refused.
 */
function seemsScrubbed(described: Described, ratio: number): boolean {
  const { data, source, digest } = described;
  const { dataLength, compressor, chunks } = described.layout;
  // Early versions of Cassandra 3 record no ratio.
  if (!compressor || ratio < 0 || dataLength === 0 || ratio === (data.size - 4 * chunks.count) / dataLength) return false;
  // Truncated data is reported when it is read, with its place.
  if (!endsWhole(data, source, chunks)) return false;
  const countsNoMore = Math.round(ratio * dataLength) / dataLength === ratio;
  if (countsNoMore || (digest && data.size <= QUICK_DIGEST_BYTES && checksumOf(data) === readDigest(digest).value)) {
    throw mismatch(described, `other data than "${data.name}", by its compression ratio`);
  }
  return true;
}

/** With neither CompressionInfo.db nor CRC.db, the data must be uncompressed, and its digest is checked at once. */
function layoutWithoutTable(components: Components, data: FileRef, compressed: boolean): Layout {
  const listed = listedComponents(components);
  const digest = components['Digest.crc32'];
  if (compressed || listed?.includes('CompressionInfo.db')) required(components, 'CompressionInfo.db');
  if (listed ? listed.includes('CRC.db') : !digest) required(components, 'CRC.db');
  if (digest || listed?.includes('Digest.crc32')) verifyDigest(data, readDigest(required(components, 'Digest.crc32')));
  const length = 64 << 10;
  const chunks = { length, count: Math.ceil(data.size / length), tableOffset: 0, firstEntries: new Uint8Array() };
  return { dataLength: data.size, chunks };
}
