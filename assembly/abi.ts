// The numbers that the core and the host agree on. Both compile this file.

export const enum PartitionerCode {
  Murmur3,
  /** Murmur3, but the empty key has token 0. */
  ScyllaMurmur3,
  Random,
  ByteOrdered,
  Cdc,
}

/** A CQL type, as far as order and rendering tell types apart. */
export const enum Kind {
  Blob,
  Text,
  Inet,
  Date,
  Time,
  LegacyTimestamp,
  Boolean,
  /** tinyint, smallint, int and bigint. */
  Integer,
  Timestamp,
  Varint,
  Decimal,
  Float,
  Uuid,
  TimeUuid,
  LexicalUuid,
  Duration,
  Counter,
  List,
  Set,
  Map,
  Vector,
  /** Tuples and user types. */
  Tuple,
  Composite,
}

/** What a column builder makes of a value. */
export const enum Target {
  // Fixed width. Stored as they come, and converted a batch at a time.
  BigEndian,
  Boolean,
  Uuid,
  Timestamp,
  Date,
  Time,
  // Fixed width, computed by the core.
  Native,
  Decimal,
  Double,
  /** Only a view chooses it: column/word.ts. */
  Word,
  // Offsets into a heap.
  Blob,
  Text,
  Rendered,
  // Nested.
  List,
  Vector,
  Struct,
  Duration,
}

/** Why a value cannot be handed on. */
export const enum Problem {
  InvalidText,
  DoesNotFit,
  EmptyMapKey,
  TimeOutOfRange,
}

export const enum View {
  Rows,
  PartitionStats,
  Cells,
  Changes,
}

/** Bits of a cursor's `traits`. */
export const enum Trait {
  UnsignedDeletionTimes = 1,
  StaticIsRow = 2,
}

/** Bits of the rules that a scan follows. */
export const enum Rule {
  /** Cassandra 3's way to break a timestamp tie. */
  LegacyTies = 1,
  /** Only a live row marker makes a row. */
  StrictLiveness = 2,
  /** ScyllaDB's handling of counter deletions and shadowable deletions. */
  Scylla = 4,
}

/** What fills an output column. Some take an index: of a key column, a slot, or a view's own column. */
export const enum Feed {
  PartitionKey,
  Clustering,
  Value,
  WriteTime,
  Ttl,
  LastModified,
  /** The key and the value of a super-column table's map entry. */
  EntryKey,
  EntryValue,
  Own,
}

/** Bits of a slot's `flags`. */
export const enum SlotFlag {
  Static = 1,
  MultiCell = 2,
  /** The schema does not mention the column, so whether it keeps a row alive is in doubt. */
  Doubtful = 4,
  /** The map of a super-column table, whose entries are the rows. */
  Entries = 8,
}

/** The own columns of `View.PartitionStats`. */
export const enum StatsColumn {
  Token,
  SizeBytes,
  Rows,
  LiveRows,
  Tombstones,
  SSTables,
  PartitionTombstones,
  RangeTombstones,
  RowTombstones,
  CollectionTombstones,
  CellTombstones,
  ExpiredCells,
}

/** The own columns of `View.Cells`. */
export const enum CellsColumn {
  Kind,
  ColumnName,
  Path,
  Value,
  WriteTime,
  Ttl,
  ExpiresAt,
  Status,
  FileName,
  DeletedAt,
  Inclusive,
}

/** The 32-bit fields that describe one column, or one child of a column, in a finished batch. */
export const enum Node {
  Count,
  HasNulls,
  Validity,
  ValidityBytes,
  Data,
  DataBytes,
  Heap,
  HeapBytes,
  /** Of a vector: the u32 indexes of the strings that lie in the heap. */
  Long,
  LongBytes,
  /** Of a vector: whether all its values are the same. It then has no data, and is null or else the heap's text. */
  Constant,
  Fields,
}

/** The largest stored row, in bytes. Cassandra's own default limit for a value is 256 MiB. */
export const MAX_ROW_BYTES = 805306368;
