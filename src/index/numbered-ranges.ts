import type { TableSchema } from '../schema/table-schema.js';
import { withFailover } from '../source/failover.js';
import type { TableFiles } from '../source/table.js';
import { overlapping } from './ring.js';
import { checkCount, formatRange, numberedRanges } from './selection.js';
import { Survey } from './survey.js';

/** A row of `partitions()`. */
export interface NumberedRange {
  readonly partition: number;
  readonly start_token: string;
  readonly end_token: string;
  /** The nodes that own any of it. */
  readonly replicas: string[];
  /** Uncompressed, in all the files that a scan of it merges. */
  readonly estimated_bytes: number;
}

export const listPartitions = (schema: TableSchema, files: TableFiles, count?: unknown): NumberedRange[] =>
  withFailover(files, () => listOnce(schema, files, count));

function listOnce(schema: TableSchema, files: TableFiles, count: unknown): NumberedRange[] {
  const ranges = numberedRanges(files, checkCount('count', count));
  const survey = new Survey(schema, files, [{}]);
  const histograms = survey.histograms(survey.storedBytes / ranges.length);
  const sections = overlapping(
    ranges,
    files.sections.map(({ range }) => range),
  );
  const pieces = overlapping(
    ranges,
    survey.pieces.map(({ range }) => range),
  );
  return ranges.map((range, partition) => {
    const [start_token, end_token] = formatRange(files.partitioner, range);
    const replicas = [...new Set(sections[partition]!.flatMap((i) => files.sections[i]!.replicas ?? []))];
    const estimated_bytes = pieces[partition]!.reduce((bytes, i) => bytes + histograms[i]!.bytesIn(range), 0);
    return { partition, start_token, end_token, replicas, estimated_bytes };
  });
}
