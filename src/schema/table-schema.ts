import type { CqlType } from './types.js';

export interface Column {
  readonly name: string;
  readonly kind: 'partition_key' | 'clustering' | 'static' | 'regular';
  readonly type: CqlType;
  /** Clustering columns only. */
  readonly descending?: boolean;
  /** Stored, and keeps a row alive, but is absent from `SELECT *`. */
  readonly hidden?: boolean;
}

/** A table as the server sees it. Plain data. */
export interface TableSchema {
  readonly keyspace?: string;
  readonly name?: string;
  /** 32 hex digits, as in the directory's name. */
  readonly id?: string;
  /** In `SELECT *` order. A compact table without clustering has partition key and regular columns only. */
  readonly columns: readonly Column[];
  /** The latest drop of each column that was ever dropped, in microseconds. It may have been added again since. */
  readonly dropped: ReadonlyMap<string, bigint>;
  /** Whether a column that a file has and `columns` lacks is known to be dropped, even where `dropped` does not list it. */
  readonly complete: boolean;
  /** `WITH COMPACT STORAGE`, or made through Thrift. */
  readonly compact?: boolean;
  readonly view?: boolean;
  /** A materialized view whose key holds a non-key column of its base: only a live row marker makes a row. */
  readonly strictLiveness: boolean;
  /**
   * A dense super-column table. Its cells are stored in one map with an empty name, and each entry is a row.
   * These are the names, within `columns`, that show an entry's key and value. Both are `regular`; the map is `hidden`.
   */
  readonly superColumn?: { readonly key: string; readonly value: string };
}

/** A column as one file stores it. Its type gives the framing, and may be older than the schema's. */
export interface StoredColumn {
  readonly name: string;
  readonly type: CqlType;
  /**
   * The column was dropped, and its name now belongs to one of another kind or type. Cells up to the time of the drop
   * are discarded as usual; a later one cannot be read.
   */
  readonly retired?: boolean;
}

/** How one file lays out its rows, once its header has been checked against the schema. */
export interface StoredLayout {
  readonly clustering: readonly CqlType[];
  /** In the order of the cells: single-cell columns first. Dropped columns are included. */
  readonly statics: readonly StoredColumn[];
  readonly regulars: readonly StoredColumn[];
  /**
   * A compact table without clustering, whose one row a partition this file stores as the static row.
   * Any other rows are Thrift's undeclared columns, which `SELECT *` does not show.
   */
  readonly staticIsRow: boolean;
}

export const columnsOfKind = (schema: Pick<TableSchema, 'columns'>, kind: Column['kind']): Column[] =>
  schema.columns.filter((column) => column.kind === kind);

export const isKey = ({ kind }: Pick<Column, 'kind'>): boolean => kind === 'partition_key' || kind === 'clustering';

type Named = { readonly name: string };

/** Compares names by their UTF-8 bytes, of which the first `signed` count as signed. */
export function nameOrder(signed: number): (a: Named, b: Named) => number {
  const keys = new WeakMap<Named, Uint8Array>();
  const encode = ({ name }: Named) => Buffer.from(name).map((byte, i) => (i < signed ? byte ^ 0x80 : byte));
  const keyOf = (named: Named) => keys.get(named) ?? keys.set(named, encode(named)).get(named)!;
  return (a, b) => Buffer.compare(keyOf(a), keyOf(b));
}

/** The order in which Cassandra stores the single-cell columns, and then the others. */
export const byName = nameOrder(1);
