// Reads every byte of each SSTable, and checks its components against their checksums and against the data.
import { Core } from '../core/core.js';
import { SSTableError } from '../errors.js';
import { verifyDigest } from '../format/digest.js';
import { isComponent } from '../format/file-name.js';
import { componentName, listedComponents } from '../format/read-sstable.js';
import type { Component, SSTable } from '../format/sstable.js';
import { formatRange } from '../index/selection.js';
import type { ReadOptions, Source } from '../options.js';
import type { SSTableFiles } from '../source/live-files.js';
import { parseSSTables } from '../source/parse-sstables.js';
import { checkData } from './data-check.js';
import { isFault, mayHoldKeys, type StoredFiles, storedTables } from './stored-files.js';

export interface Verdict {
  /** The path or URL of Data.db, or of a table's directory that cannot be listed. */
  readonly name: string;
  /** The first fault that was found. */
  readonly error?: SSTableError;
  /** The (start, end] tokens whose rows that fault may affect, as `token_range` takes them. */
  readonly range?: readonly [string, string];
}

export interface VerifyStep {
  /** In bytes of Data.db. */
  readonly bytes: number;
  readonly totalBytes: number;
  /** Present when an SSTable has been finished. */
  readonly verdict?: Verdict;
}

const sizeOf = ({ components }: SSTableFiles): number => components['Data.db']?.size ?? 0;

/** Works in short steps, so that the caller can stop it or show its progress. */
export function* verifySSTables(source: Source, options: ReadOptions): Generator<VerifyStep, void> {
  const { tables, unlisted } = storedTables(source, options);
  try {
    const all = tables.flatMap((files) => files.sstables.map((listed) => ({ files, listed })));
    const totalBytes = all.reduce((sum, { listed }) => sum + sizeOf(listed), 0);
    const core = new Core();
    let bytes = 0;
    for (const verdict of unlisted) yield { bytes, totalBytes, verdict };
    for (const { files, listed } of all) {
      const work: Iterator<number, Verdict | undefined> = verifyOne(core, files, listed, options);
      let step = work.next();
      try {
        for (; !step.done; step = work.next()) yield { bytes: bytes + step.value * sizeOf(listed), totalBytes };
      } finally {
        work.return?.();
      }
      bytes += sizeOf(listed);
      const compacted = step.value?.error?.kind === 'io' && files.isGone(listed.name);
      yield { bytes, totalBytes, verdict: compacted ? undefined : step.value };
    }
  } finally {
    for (const files of tables) files.release();
  }
}

function* verifyOne(
  core: Core,
  files: StoredFiles,
  listed: SSTableFiles,
  options: ReadOptions,
): Generator<number, Verdict | undefined> {
  const { name } = listed;
  try {
    const sstable = parseSSTables([listed])[0]!;
    if (!mayHoldKeys(files, sstable, options)) return undefined;
    const fault = yield* checkData(core, sstable, files.schemaOf(sstable));
    if (fault) return { name, error: fault.error, range: formatRange(sstable.partitioner, fault.range) };
    checkOtherComponents(sstable, files.withheld);
    return { name };
  } catch (error) {
    // A wrong key or schema is no fault of the file's.
    if (!isFault(error) || (error.kind === 'argument' && (options.keys ?? options.schema) !== undefined)) throw error;
    return { name, error };
  }
}

function checkOtherComponents({ components, scylla }: SSTable, withheld?: Component): void {
  const missing = listedComponents(components)
    ?.filter(isComponent)
    .find((component) => !components[component] && component !== withheld);
  if (missing) {
    const name = componentName(components, missing);
    throw new SSTableError(
      'corrupt',
      `Missing file "${name}": TOC.txt lists it. Queries work without it; copy it if you can.`,
      name,
    );
  }
  for (const [component, digest] of Object.entries(scylla?.digests ?? {})) {
    const file = components[component as Component];
    if (file && component !== 'Data.db') verifyDigest(file, digest);
  }
}
