import { Node } from '../../assembly/abi.js';
import type { Core } from '../core/core.js';
import type { Address } from '../core/exports.js';

/** `arrow`: Arrow's buffers. `vectors`: those of DuckDB's vectors, as assembly/column/layout.ts has them. */
export type Layout = 'arrow' | 'vectors';

/** The most rows that a DuckDB vector holds. */
export const VECTOR_ROWS = 2048;

/** Rows on their way from one thread to another. */
export interface Batch {
  readonly rows: number;
  readonly buffer: ArrayBuffer;
  /** The size of `buffer`, which a transfer would hide. */
  readonly bytes: number;
  /**
   * For each chunk: its number of rows, then a `Node` for each column and child, whose addresses are offsets into
   * `buffer`. The `arrow` layout has one chunk; the `vectors` layout has several, so that messages are few.
   */
  readonly nodes: Uint32Array;
}

const VECTORS_BYTES = 1 << 20;
/** Constants take no bytes, but a query that wants only those must not wait long for its first rows. */
const MAX_CHUNKS = 128;
const MAX_SPARE_BYTES = 8 << 20;
const MAX_SPARES = 16;
const BUFFER_FIELDS = [Node.Validity, Node.Data, Node.Heap, Node.Long];
const aligned = (length: number): number => (length + 15) & ~15;

const spares: ArrayBuffer[] = [];

/** Takes a batch's buffer back. Fresh memory costs a page fault every 4 kB, which is more than filling it does. */
export function recycle(buffer: ArrayBuffer): void {
  if (buffer.byteLength <= MAX_SPARE_BYTES && spares.push(buffer) > MAX_SPARES) spares.shift();
}

function takeBuffer(size: number, layout: Layout): Uint8Array<ArrayBuffer> {
  // A batch of the `arrow` layout may be kept for long, so it takes no spare that is mostly waste.
  const spare = spares.findLastIndex(({ byteLength }) => byteLength >= size && (layout !== 'arrow' || byteLength <= 2 * size));
  if (spare >= 0) return new Uint8Array(spares.splice(spare, 1)[0]!);
  return new Uint8Array(
    Buffer.allocUnsafeSlow(layout === 'arrow' ? aligned(size * 1.05) : Math.max(VECTORS_BYTES, aligned(size * 1.25))).buffer,
  );
}

/** Copies chunks out of the core, into one buffer a batch. */
export class BatchPacker {
  #bytes?: Uint8Array<ArrayBuffer>;
  #used = 0;
  #lastSize = 0;
  #rows = 0;
  #nodes = new Uint32Array();
  /** How many of the nodes' fields are in use. */
  #fields = 0;

  constructor(
    private readonly core: Core,
    private readonly layout: Layout,
    private readonly nodeCount: number,
  ) {}

  add(address: Address, rows: number): void {
    const memory = this.core.bytes.buffer;
    const fields = this.nodeCount * Node.Fields;
    if (this.#fields + 1 + fields > this.#nodes.length) {
      const nodes = new Uint32Array(2 * this.#fields + 1 + fields);
      nodes.set(this.#nodes);
      this.#nodes = nodes;
    }
    const nodes = this.#nodes;
    nodes[this.#fields++] = rows;
    nodes.set(new Uint32Array(memory, address >>> 0, fields), this.#fields);
    const first = this.#fields;
    this.#fields += fields;
    let size = 0;
    for (let at = first; at < this.#fields; at += Node.Fields) {
      for (const field of BUFFER_FIELDS) size += aligned(nodes[at + field + 1]!);
    }
    const bytes = this.#room(size);
    for (let at = first; at < this.#fields; at += Node.Fields) {
      for (const field of BUFFER_FIELDS) {
        const length = aligned(nodes[at + field + 1]!);
        if (length > 0) bytes.set(new Uint8Array(memory, nodes[at + field], length), this.#used);
        nodes[at + field] = this.#used;
        this.#used += length;
      }
    }
    this.#rows += rows;
    this.#lastSize = size;
  }

  #room(size: number): Uint8Array {
    const old = this.#bytes;
    if (old && this.#used + size <= old.length) return old;
    this.#bytes = takeBuffer(old ? 2 * this.#used + size : size, this.layout);
    if (old) {
      this.#bytes.set(old.subarray(0, this.#used));
      recycle(old.buffer);
    }
    return this.#bytes;
  }

  /** Whether another chunk like the last would be too much. */
  get full(): boolean {
    if (this.layout === 'arrow') return this.#rows > 0;
    const chunks = this.#fields / (1 + this.nodeCount * Node.Fields);
    return chunks >= MAX_CHUNKS || (chunks > 0 && this.#used + 1.25 * this.#lastSize + 4096 > VECTORS_BYTES);
  }

  take(): Batch | undefined {
    const bytes = this.#bytes;
    const batch = bytes && {
      rows: this.#rows,
      buffer: bytes.buffer,
      bytes: bytes.length,
      nodes: this.#nodes.slice(0, this.#fields),
    };
    this.#bytes = undefined;
    this.#used = 0;
    this.#rows = 0;
    this.#fields = 0;
    return batch;
  }
}
