// Index.db: for each partition, a u16 length and its key, a vint position in Data.db, and a vint length and its row index.
import { corrupt } from '../errors.js';
import type { ByteReader } from '../format/byte-reader.js';
import type { Position } from '../format/span.js';
import type { SSTable } from '../format/sstable.js';
import type { TableSchema } from '../schema/table-schema.js';
import { BigRowIndex } from './big-row-index.js';
import type { PagedFile } from './paged-file.js';
import {
  countWhile,
  type Floor,
  isAfter,
  type KeyRange,
  type PartitionIndex,
  sameBytes,
  sameKeyRange,
} from './partition-index.js';
import { type Sample, type Samples, Summary } from './summary.js';

/** Entries are parsed this many at a time, because parsing one costs far less than hashing its key. */
const BATCH = 32;
const NEARBY = 63;
/** The samples that are kept in memory for a file with no Summary.db take about this many bytes at most. */
const OWN_SAMPLES_BYTES = 1 << 20;

/** The longest that an entry's two vints can be. */
const VINTS = 18;

class IndexEntry implements Sample {
  readonly offset: number;
  readonly position: number;
  readonly rowsOffset: number;
  /** The offset of the next entry. */
  readonly next: number;
  private readonly keyStart: number;
  private readonly keyEnd: number;

  /** Most entries are only passed over, so they share a reader and make no view of their key. */
  constructor(readonly reader: ByteReader) {
    this.offset = reader.base + reader.position;
    this.keyStart = reader.skip(reader.u16());
    this.keyEnd = reader.position;
    this.position = reader.vint();
    const rowsLength = reader.vint();
    this.rowsOffset = reader.base + reader.position;
    this.next = this.rowsOffset + rowsLength;
  }

  get key(): Buffer {
    return this.reader.buffer.subarray(this.keyStart, this.keyEnd);
  }
}

export class BigIndex implements PartitionIndex {
  private loaded?: Samples;
  /** How many samples the last lookup passed. */
  private passed = 0;

  constructor(
    private readonly sstable: SSTable,
    private readonly schema: TableSchema,
    private readonly file: PagedFile,
    private readonly summaryFile: PagedFile | undefined,
  ) {}

  floor(target: Position): Floor {
    const [entry, following] = this.around((key) => !isAfter(this.sstable, key, target));
    if (!entry) return { mayHoldKey: false };
    const { key, position } = entry;
    const rows = this.rowsOf(entry);
    const end = following?.position ?? this.sstable.dataLength;
    return { last: { key, position, end, rows }, mayHoldKey: sameBytes(key, target.key) };
  }

  *all(): Iterable<IndexEntry & { readonly rows?: BigRowIndex }> {
    for (const entry of this.entries()) yield Object.assign(entry, { rows: this.rowsOf(entry) });
  }

  private *entries(): Iterable<IndexEntry> {
    for (let entry = this.entry(0); ; entry = this.entryAfter(entry)) {
      yield entry;
      if (entry.next === this.file.size) return;
    }
  }

  estimatedPartitions(): number {
    return this.samples.estimatedPartitions;
  }

  keyRange(): KeyRange | undefined {
    return this.summaryFile ? (this.samples as Summary).keyRange() : this.ownKeyRange();
  }

  confirms(range: KeyRange): boolean {
    if (this.sstable.keyRange) return sameKeyRange(this.keyRange(), range);
    return this.summaryFile !== undefined && sameKeyRange(this.ownKeyRange(), range);
  }

  private rowsOf({ rowsOffset, next }: IndexEntry): BigRowIndex | undefined {
    return next > rowsOffset ? new BigRowIndex(this.sstable, this.schema, this.file, rowsOffset, next) : undefined;
  }

  private ownKeyRange(): KeyRange | undefined {
    const [last] = this.around(() => true);
    return last && { first: Buffer.from(this.entry(0).key), last: Buffer.from(last.key) };
  }

  /** The last entry whose key passes the test, and the one after it. */
  private around(passes: (key: Uint8Array) => boolean): [IndexEntry | undefined, IndexEntry | undefined] {
    const { samples } = this;
    const passed = this.samplesPassing(passes);
    const sample = passed > 0 ? samples.sample(passed - 1) : undefined;
    let last = this.entry(sample?.offset ?? 0);
    if (sample && !sameBytes(last.key, sample.key)) {
      throw corrupt(this.file.name, `it lacks the key that "${this.summaryFile?.name}" places here`, sample.offset);
    }
    if (!sample && !passes(last.key)) return [undefined, last];
    const nextSample = passed < samples.count ? samples.sample(passed).offset : undefined;
    while (last.next < this.file.size) {
      const batch = [this.entryAfter(last)];
      for (let entry = batch[0]!; batch.length < BATCH && entry.next < this.file.size && entry.offset !== nextSample; ) {
        entry = this.entryAfter(entry);
        batch.push(entry);
      }
      if (!passes(batch[batch.length - 1]!.key)) {
        const count = countWhile(batch.length - 1, (i) => passes(batch[i]!.key));
        return [batch[count - 1] ?? last, batch[count]];
      }
      last = batch.at(-1)!;
    }
    return [last, undefined];
  }

  /** Keys are looked up in order, so the search starts close behind the last one. */
  private samplesPassing(passes: (key: Uint8Array) => boolean): number {
    const { samples } = this;
    const holds = (i: number): boolean => passes(samples.sample(i).key);
    const low = this.passed > 0 && holds(this.passed - 1) ? this.passed : 0;
    const high = low > 0 && low + NEARBY < samples.count && !holds(low + NEARBY) ? low + NEARBY : samples.count;
    this.passed = low + countWhile(high - low, (i) => holds(low + i));
    return this.passed;
  }

  /** `near` is a reader that may hold the entry already. */
  private entry(offset: number, near?: ByteReader): IndexEntry {
    const at = near ? offset - near.base : 0;
    const isNear = near && at + 2 <= near.buffer.length && at + 2 + near.buffer.readUInt16BE(at) + VINTS <= near.buffer.length;
    const reader = isNear ? near : this.file.keyed(offset, VINTS);
    if (isNear) reader.position = at;
    const entry = new IndexEntry(reader);
    const { dataLength } = this.sstable;
    if (entry.position >= dataLength || (offset === 0) !== (entry.position === 0)) {
      throw reader.damaged(`a partition cannot start at ${entry.position} of the ${dataLength} bytes of data`);
    }
    if (entry.next > this.file.size) throw reader.damaged('a row index runs past the end of the file');
    return entry;
  }

  private entryAfter(previous: IndexEntry): IndexEntry {
    const entry = this.entry(previous.next, previous.reader);
    if (entry.position <= previous.position) throw corrupt(this.file.name, 'its positions are out of order', entry.offset);
    return entry;
  }

  private get samples(): Samples {
    this.loaded ??= this.summaryFile ? new Summary(this.summaryFile) : this.ownSamples();
    return this.loaded;
  }

  /** Reads all of Index.db, and thins the samples whenever they outgrow their room. */
  private ownSamples(): Samples {
    let kept: Sample[] = [];
    let [interval, bytes, partitions] = [64, 0, 0];
    for (const entry of this.entries()) {
      if (partitions++ % interval === 0) {
        kept.push({ key: new Uint8Array(entry.key), offset: entry.offset });
        bytes += entry.key.length + 128;
      }
      if (bytes > OWN_SAMPLES_BYTES) {
        kept = kept.filter((_, i) => i % 2 === 0);
        interval *= 2;
        bytes /= 2;
      }
    }
    return { count: kept.length, estimatedPartitions: partitions, sample: (i) => kept[i]! };
  }
}
