// One run of a plan: hands its splits to workers, a few at a time, and their batches to the consumer.
import { availableParallelism } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { Rule, View } from '../../assembly/abi.js';
import { fromErrorData, SSTableError } from '../errors.js';
import { prefetchHeads } from '../index/first-reads.js';
import type { Split } from '../index/splits.js';
import { isRemote } from '../remote/remote-file.js';
import type { TableFiles } from '../source/table.js';
import { sharedInteger } from '../wait.js';
import { type Batch, type Layout, recycle } from './batch.js';
import type { Task } from './configure.js';
import type { ScanPlan } from './plan.js';
import { awaitReply, awaitReplySync, hasWorkers, receive, submit, type Ticket, wake } from './pool.js';
import { positionAfter } from './positions.js';
import { type Job, SplitReader, type Step } from './split-reader.js';

export interface RunOptions {
  readonly layout: Layout;
  /** Whether batches come in storage order. */
  readonly ordered: boolean;
  readonly threads: number;
  /** Whether to read on the calling thread. Default: only for the first few megabytes. */
  readonly inline?: boolean;
  readonly replace?: TableFiles['replace'];
}

export interface Progress {
  rows: number;
  /** Read from storage, indexes included. */
  bytes: number;
  /** The SSTables whose data was read. */
  readonly files: Set<string>;
  /** Estimates of the uncompressed data: what has been read, and all that will be. */
  doneBytes: number;
  totalBytes: number;
}

const INLINE_BYTES = 3 << 20;
/** How far a split may run ahead of the consumer. To keep order and all workers busy, it must be able to finish. */
const CREDIT = 8 << 20;
const ORDERED_CREDIT = 32 << 20;

/** Watching for Ctrl-C takes a thread, which the short waits for local files do not need. */
const PATIENCE_MS = 300;

/** A split that has been started. */
interface Lane {
  split: Split;
  readonly batches: Batch[];
  checkpoint?: Step['checkpoint'];
  remainingBytes: number;
  done: boolean;
  ticket?: Ticket;
  reader?: SplitReader;
}

export class ScanRun {
  readonly progress: Progress;
  /** Whether the whole scan is less work than starting a worker. */
  readonly small: boolean;
  readonly #task: Task;
  readonly #waiting: Split[];
  readonly #local: boolean;
  #inline: boolean;
  readonly #cancelled = sharedInteger();
  readonly #announced = new WeakSet<object>();
  /** In storage order. */
  #lanes: Lane[] = [];
  readonly #spares: ArrayBuffer[] = [];
  #decodedBytes = 0;
  #failure?: unknown;
  #lent?: { readonly batch: Batch; readonly ticket?: Ticket };

  constructor(
    { splits, ...task }: ScanPlan,
    private readonly options: RunOptions,
  ) {
    this.#task = task;
    this.#waiting = splits.toReversed();
    const totalBytes = splits.reduce((sum, { bytes }) => sum + bytes, 0);
    this.progress = { rows: 0, bytes: 0, files: new Set(), doneBytes: 0, totalBytes };
    const local = splits.every(({ sstables }) => sstables.every(({ components }) => !isRemote(components['Data.db']!)));
    this.#local = local;
    this.small = local && totalBytes < INLINE_BYTES;
    // A query may want only the first rows, so those do not wait for workers to start.
    const mayStopEarly = options.layout === 'vectors' && task.view === View.Rows;
    this.#inline = options.inline ?? (this.small || (local && mayStopEarly && !hasWorkers()));
    this.#startSplits();
  }

  /** The next batch, or undefined at the end. A batch of the `vectors` layout lasts until the next call. */
  nextSync(): Batch | undefined {
    const watchFrom = performance.now() + (this.#local ? PATIENCE_MS : 0);
    for (let batch = this.#poll(); batch !== 'ended'; batch = this.#poll()) {
      if (batch) return batch;
      if (!this.#inline) awaitReplySync(watchFrom);
    }
    return undefined;
  }

  async next(): Promise<Batch | undefined> {
    if (this.#inline) await setImmediate();
    for (let batch = this.#poll(); batch !== 'ended'; batch = this.#poll()) {
      if (batch) return batch;
      if (!this.#inline) await awaitReply();
    }
    return undefined;
  }

  /** Offers the buffer of an `arrow` batch that is no longer needed, for a later batch. */
  giveBack(buffer: ArrayBuffer): void {
    this.#spares.push(buffer);
  }

  /** Stops the workers. The run then gives no more batches. */
  close(): void {
    Atomics.store(this.#cancelled, 0, 1);
    this.#waiting.length = 0;
    for (const { ticket, reader } of this.#lanes.splice(0)) {
      ticket?.cancel();
      reader?.close();
    }
    wake();
  }

  #poll(): Batch | 'ended' | undefined {
    this.#takeBack();
    if (this.#inline && this.options.inline === undefined && !this.small) this.#leaveToWorkers();
    if (!this.#inline) receive();
    else if (this.#lanes[0]?.batches.length === 0) this.#stepInline(this.#lanes[0]);
    if (this.#failure) throw this.#failure;
    const lane = this.options.ordered ? this.#lanes[0] : this.#lanes.find(({ batches }) => batches.length > 0);
    const batch = lane?.batches.shift();
    if (!batch) return this.#lanes.length === 0 ? 'ended' : undefined;
    this.#lent = { batch, ticket: lane!.ticket };
    this.progress.rows += batch.rows;
    this.#startSplits();
    return batch;
  }

  #leaveToWorkers(): void {
    const [lane] = this.#lanes;
    if (this.#decodedBytes < INLINE_BYTES || !lane?.reader || lane.batches.length > 0) return;
    this.#inline = false;
    lane.reader.close();
    lane.reader = undefined;
    this.#resume(lane, lane.split);
    this.#startSplits();
  }

  #takeBack(): void {
    if (!this.#lent) return;
    const { batch, ticket } = this.#lent;
    const spare = this.options.layout === 'vectors' ? batch.buffer : this.#spares.pop();
    this.#lent = undefined;
    if (ticket) ticket.credit(batch.bytes, spare);
    else if (spare) recycle(spare);
  }

  #startSplits(): void {
    const threads = this.#inline ? 1 : this.options.threads;
    this.#lanes = this.#lanes.filter(({ done, batches }) => !done || batches.length > 0);
    const running = () => this.#lanes.filter(({ done }) => !done).length;
    while (this.#waiting.length > 0 && running() < threads && this.#lanes.length < threads + Math.ceil(threads / 2)) {
      const split = this.#waiting.pop()!;
      const lane = { split, batches: [], remainingBytes: split.bytes, done: false };
      this.#lanes.push(lane);
      this.#start(lane);
      // Each thread's next split is on its way while the thread works.
      for (const { reads } of [split, ...this.#waiting.slice(-threads).reverse()]) {
        if (reads && !this.#announced.has(reads)) prefetchHeads(reads);
        if (reads) this.#announced.add(reads);
      }
    }
  }

  #start(lane: Lane): void {
    const { layout, ordered, threads } = this.options;
    const { sstables, spans } = lane.split;
    const job: Job = { task: this.#task, layout, sstables, spans, cancelled: this.#cancelled };
    if (this.#inline) {
      lane.reader = new SplitReader(job);
      return;
    }
    const credit = ordered && threads > 1 ? ORDERED_CREDIT : CREDIT;
    lane.ticket = submit(job, credit, Math.max(threads, availableParallelism()), (reply) =>
      'step' in reply ? this.#accept(lane, reply.step) : this.#fail(lane, fromErrorData(reply.error)),
    );
  }

  #stepInline(lane: Lane): void {
    try {
      this.#accept(lane, lane.reader!.step());
    } catch (error) {
      this.#fail(lane, error);
    }
  }

  #accept(lane: Lane, { batch, checkpoint, bytesRead, bytesDecoded, filesOpened }: Step): void {
    const { progress } = this;
    const advance = checkpoint ? Math.min(bytesDecoded, lane.remainingBytes) : lane.remainingBytes;
    lane.remainingBytes -= advance;
    progress.doneBytes += advance;
    progress.bytes += bytesRead;
    this.#decodedBytes += bytesDecoded;
    for (const name of filesOpened) progress.files.add(name);
    if (batch) lane.batches.push(batch);
    lane.checkpoint = checkpoint;
    lane.done = !checkpoint;
    if (lane.done) this.#startSplits();
  }

  /** After storage has failed, a split goes on from other files if there are any. */
  #fail(lane: Lane, error: unknown): void {
    try {
      const { view } = this.#task;
      // Stored cells differ from file to file, so a list of them cannot be continued from other files.
      const resumable = !lane.checkpoint || view === View.Rows || view === View.PartitionStats;
      if (!(error instanceof SSTableError && error.kind === 'io' && this.options.replace && resumable)) throw error;
      const section = this.options.replace(lane.split.section, error);
      this.#resume(lane, { ...lane.split, section, sstables: [...section.sstables] });
    } catch (failure) {
      this.#failure ??= failure;
      this.close();
    }
  }

  /** Starts a lane again, on what is left of `split` after the lane's last batch. */
  #resume(lane: Lane, split: Split): void {
    const { partitioner, rules } = this.#task;
    const { checkpoint } = lane;
    let { spans } = split;
    if (checkpoint) {
      const start = positionAfter(partitioner, (rules & Rule.Scylla) !== 0, checkpoint.bytes);
      spans = [{ start, end: spans[checkpoint.span]!.end }, ...spans.slice(checkpoint.span + 1)];
    }
    lane.split = { ...split, spans };
    lane.checkpoint = undefined;
    this.#start(lane);
  }
}
