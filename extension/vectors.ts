// Copies batches into DuckDB's vectors. This rests on the memory layout in DuckDB's C header, so the version is pinned.
import * as api from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import { Node } from '../assembly/abi.js';
import { childTypes, type OutputType, type ScalarOutput } from '../src/columns/output-type.js';
import type { Batch } from '../src/scan/batch.js';
import type { ScanRun } from '../src/scan/run.js';

const SCALARS: Record<ScalarOutput, api.DuckDBType> = {
  BOOLEAN: api.BOOLEAN,
  TINYINT: api.TINYINT,
  SMALLINT: api.SMALLINT,
  INTEGER: api.INTEGER,
  BIGINT: api.BIGINT,
  FLOAT: api.FLOAT,
  DOUBLE: api.DOUBLE,
  VARCHAR: api.VARCHAR,
  BLOB: api.BLOB,
  UUID: api.UUID,
  DATE: api.DATE,
  TIME_NS: api.TIME_NS,
  TIMESTAMPTZ: api.TIMESTAMPTZ,
};

export function duckdbType(type: OutputType): api.DuckDBType {
  switch (type.kind) {
    case 'DECIMAL':
      return api.DECIMAL(type.precision, type.scale);
    case 'LIST':
      return api.LIST(duckdbType(type.element));
    case 'ARRAY':
      return api.ARRAY(duckdbType(type.element), type.length);
    case 'MAP':
      return api.MAP(duckdbType(type.key), duckdbType(type.value));
    case 'STRUCT':
      return new api.DuckDBStructType(type.names, type.fields.map(duckdbType));
    default:
      return SCALARS[type.kind];
  }
}

/**
 * Gives DuckDB all of a vector's strings as one, so that it owns a copy, and points each long string's entry into that
 * copy. An entry is a 32-bit length, then 12 bytes of text, or 4 bytes and a pointer. The core has validated the text.
 */
function adoptStrings(vector: duckdb.Vector, heap: Uint8Array, entries: Uint32Array, long: Uint32Array): void {
  duckdb.vector_assign_string_element_len(vector, 0, heap);
  const first = duckdb.vector_get_data(vector, 16);
  const [length, , low, high] = new Uint32Array(first.buffer, first.byteOffset, 4) as unknown as [number, number, number, number];
  if (length !== heap.length) throw new Error('DuckDB did not take the text of a batch.');
  for (let i = 0; i < long.length; i++) {
    const at = 4 * long[i]!;
    const address = (low + entries[at + 2]!) >>> 0;
    entries[at + 2] = address;
    entries[at + 3] = address < low ? high + 1 : high;
  }
}

/** A vector takes a constant of its own type only. The C API makes a null of a given type only as part of another value. */
function nullOf(type: OutputType): duckdb.Value {
  const list = duckdb.create_list_value(duckdbType(type).toLogicalType().logical_type, [duckdb.create_null_value()]);
  return duckdb.get_list_child(list, 0);
}

/** Pours a run's batches, which have the `vectors` layout, into chunks. */
export class ChunkFiller {
  #batch?: Batch;
  /** The next field of the batch's nodes. */
  #at = 0;
  /** By type for a null, and otherwise by text. */
  readonly #constants = new Map<OutputType | string, duckdb.Value>();

  constructor(
    private readonly run: Pick<ScanRun, 'nextSync'>,
    private readonly types: readonly OutputType[],
  ) {}

  /** Gives the number of rows: 0 at the end. */
  fill({ chunk }: api.DuckDBDataChunk): number {
    if (!this.#batch || this.#at === this.#batch.nodes.length) {
      this.#batch = undefined;
      this.#batch = this.run.nextSync();
      this.#at = 0;
    }
    const rows = this.#batch?.nodes[this.#at++] ?? 0;
    for (let i = 0; rows > 0 && i < this.types.length; i++) this.#pour(duckdb.data_chunk_get_vector(chunk, i), this.types[i]!);
    // This also sets the size of each constant, so it comes last.
    duckdb.data_chunk_set_size(chunk, rows);
    return rows;
  }

  #pour(vector: duckdb.Vector, type: OutputType): void {
    const { buffer, nodes } = this.#batch!;
    const at = this.#at;
    this.#at += Node.Fields;
    if (nodes[at + Node.Constant]) {
      const start = nodes[at + Node.Heap]!;
      const key = nodes[at + Node.HasNulls] ? type : Buffer.from(buffer, start, nodes[at + Node.HeapBytes]).toString();
      if (!this.#constants.has(key)) this.#constants.set(key, typeof key === 'string' ? duckdb.create_varchar(key) : nullOf(key));
      duckdb.vector_reference_value(vector, this.#constants.get(key)!);
    } else if (nodes[at + Node.LongBytes]) {
      const heap = new Uint8Array(buffer, nodes[at + Node.Heap], nodes[at + Node.HeapBytes]);
      const entries = new Uint32Array(buffer, nodes[at + Node.Data], nodes[at + Node.Count]! * 4);
      adoptStrings(vector, heap, entries, new Uint32Array(buffer, nodes[at + Node.Long], nodes[at + Node.LongBytes]! / 4));
    }
    if (nodes[at + Node.DataBytes])
      duckdb.copy_data_to_vector(vector, 0, buffer, nodes[at + Node.Data]!, nodes[at + Node.DataBytes]!);
    if (nodes[at + Node.ValidityBytes]) {
      duckdb.vector_ensure_validity_writable(vector);
      duckdb.copy_data_to_vector_validity(vector, 0, buffer, nodes[at + Node.Validity]!, nodes[at + Node.ValidityBytes]!);
    }
    if (type.kind === 'STRUCT') {
      for (let i = 0; i < type.fields.length; i++) this.#pour(duckdb.struct_vector_get_child(vector, i), type.fields[i]!);
    } else if (type.kind === 'ARRAY') this.#pour(duckdb.array_vector_get_child(vector), type.element);
    else if (type.kind === 'LIST' || type.kind === 'MAP') {
      const elements = nodes[this.#at + Node.Count]!;
      duckdb.list_vector_reserve(vector, elements);
      duckdb.list_vector_set_size(vector, elements);
      this.#pour(duckdb.list_vector_get_child(vector), childTypes(type)[0]!);
    }
  }
}
