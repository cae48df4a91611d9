// How the host describes a scan, in this order: `reset`, clustering types, `configure`, sides, slots, columns, cursors.
import { Feed, Kind, PartitionerCode, SlotFlag, Target, Trait } from './abi';
import { Buffer, List } from './bytes';
import { Batch, Builder } from './column/builder';
import { Word } from './column/word';
import { Clustering } from './decode/clustering';
import { Cursor } from './decode/cursor';
import { NEVER_PLAIN, NONE } from './decode/row';
import { Bound } from './merge/bound';
import { Rules } from './merge/cell';
import { Merge, Side } from './merge/merge';
import { Slot } from './merge/slot';
import { Tournament } from './merge/tournament';
import { Digits } from './value/digits';
import { Type } from './value/type';
import { Builders, Output } from './view/output';

/** Frees all memory, that of `allocate` too. */
export function reset(): void {
  heap.reset();
  Digits.left = new Digits();
  Digits.right = new Digits();
  Clustering.types = new List<Type>();
  Word.none = Word.of('');
}

export function newType(kind: Kind, descending: bool, unprefixedLength: i32, size: u32, dimension: u32): Type {
  const type = Type.of(kind, size);
  type.descending = descending;
  type.unprefixedLength = unprefixedLength;
  type.dimension = dimension;
  return type;
}

/** `name` is 0 unless the child is a user type's field. */
export function addChildType(parent: Type, child: Type, name: usize, nameLength: u32): void {
  child.name = name;
  child.nameLength = nameLength;
  parent.children.push(child);
}

export function addClusteringType(type: Type): void {
  Clustering.types.push(type);
}

/** `keyType` is the composite of a partition key of several columns, or 0. */
export function configure(keyType: Type, asOf: i64, maxRows: u32, maxBytes: u32): void {
  Rules.asOf = asOf;
  Batch.rows = 0;
  Batch.bytes = 0;
  Batch.maxRows = maxRows;
  Batch.maxBytes = maxBytes;
  Merge.cursors = new List<Cursor>();
  Merge.group = new List<Cursor>();
  Merge.versions = new List<Cursor>();
  Merge.side = newSide(0);
  Merge.otherSide = newSide(1);
  Merge.start = new Bound();
  Merge.end = new Bound();
  Merge.checkpoint = new Buffer();
  Merge.partitions = changetype<Tournament>(0);
  Output.all = new List<Builder>();
  Output.partitionKey = new Builders();
  Output.clustering = new Builders();
  Output.own = new Builders();
  Output.lastModified = changetype<Builder>(0);
  Output.entryKey = changetype<Builder>(0);
  Output.entryValue = changetype<Builder>(0);
  Output.keyType = keyType;
  Output.runStart = 0;
  Output.repeatedBytes = 0;
}

function newSide(index: u32): Side {
  const side = new Side();
  side.index = index;
  side.statics.isStatic = true;
  return side;
}

function sideAt(index: u32): Side {
  return index ? Merge.otherSide : Merge.side;
}

export function configureSide(index: u32, now: i64, rules: u32): void {
  sideAt(index).now = now;
  sideAt(index).rules = rules;
  Merge.side.activate();
}

/** Adds a slot to both sides. Slots are numbered from 0. */
export function addSlot(type: Type, flags: u32, wanted: bool, name: usize, nameLength: u32): void {
  for (let i: u32 = 0; i < 2; i++) {
    const side = sideAt(i);
    const slot = new Slot();
    slot.flags = flags;
    slot.wanted = wanted;
    slot.index = side.slots.length;
    slot.setType(type);
    slot.name.set(name, nameLength);
    side.slots.push(slot);
    side.row.slots.reserve(side.slots.length);
    side.statics.slots.reserve(side.slots.length);
    if (flags & SlotFlag.Static) side.hasStatics = true;
    if (wanted) (flags & SlotFlag.Static ? side.statics : side.row).anyWanted = true;
  }
}

/** `parent` is 0 for a column, and `type` is 0 where the core computes the values. `column` is for messages. */
export function newBuilder(parent: Builder, column: u32, target: Target, width: u32, type: Type): Builder {
  const builder = new Builder();
  builder.column = column;
  builder.target = target;
  builder.width = width;
  builder.type = type;
  if (target < Target.Time) builder.verbatim = width;
  builder.isString = target === Target.Blob || target === Target.Text;
  builder.suspectBits = target === Target.Text ? -1 : 0;
  store<u32>(builder.data, 0);
  (parent ? parent.children : Output.all).push(builder);
  return builder;
}

export function setElementBytes(list: Builder, bytes: u32): void {
  list.elementBytes = bytes;
}

export function setDecimalFormat(builder: Builder, precision: u32, scale: i32, rounds: bool): void {
  builder.decimal.precision = precision;
  builder.decimal.scale = scale;
  builder.decimal.rounds = rounds;
}

export function feed(builder: Builder, from: Feed, index: u32): void {
  if (from === Feed.PartitionKey) Output.partitionKey.set(index, builder);
  else if (from === Feed.Clustering) Output.clustering.set(index, builder);
  else if (from === Feed.Own) Output.own.set(index, builder);
  else if (from === Feed.LastModified) Output.lastModified = builder;
  else if (from === Feed.EntryKey) Output.entryKey = builder;
  else if (from === Feed.EntryValue) Output.entryValue = builder;
  else {
    for (let i: u32 = 0; i < 2; i++) {
      const slot = sideAt(i).slots.at(index);
      if (from === Feed.Value) slot.builder = builder;
      else if (from === Feed.WriteTime) slot.writeTimes = builder;
      else slot.ttls = builder;
      const plain = !slot.multiCell && !slot.counter && !slot.writeTimes && !slot.ttls;
      slot.plainBuilder = plain ? slot.builder : changetype<Builder>(0);
    }
  }
}

/** Adds a cursor. Its file's number, which the host's callbacks get, counts from 0. */
export function addCursor(side: u32, partitioner: PartitionerCode, traits: u32, chunkLength: u32, dataLength: f64): Cursor {
  const cursor = new Cursor();
  cursor.file = Merge.cursors.length;
  cursor.side = side;
  cursor.partitioner = partitioner;
  cursor.traits = traits;
  cursor.chunkLength = chunkLength;
  cursor.dataLength = <u64>dataLength;
  Merge.cursors.push(cursor);
  Merge.group.reserve(Merge.cursors.length);
  Merge.versions.reserve(Merge.cursors.length);
  return cursor;
}

export function setFileName(cursor: Cursor, name: usize, length: u32): void {
  cursor.name.set(name, length);
}

export function setShape(cursor: Cursor, clusteringCount: u32, staticCount: u32, regularCount: u32): void {
  cursor.setClusteringCount(clusteringCount);
  cursor.staticRow.setColumnCount(staticCount);
  cursor.row.setColumnCount(regularCount);
}

export function setMinima(cursor: Cursor, timestamp: i64, localTime: i32, ttl: i32): void {
  for (let i = 0; i < 2; i++) {
    const row = i ? cursor.staticRow : cursor.row;
    row.minTimestamp = timestamp;
    row.minLocalTime = localTime;
    row.minTtl = ttl;
    row.localTimeMask = cursor.traits & Trait.UnsignedDeletionTimes ? u32.MAX_VALUE : -1;
  }
}

export function setClusteringLength(cursor: Cursor, index: u32, length: i32): void {
  store<i32>(cursor.clusteringLengths + index * 4, length);
}

/** `type` is the column's type in this file. The slot must be multi-cell exactly if the stored column is. */
export function setColumn(cursor: Cursor, isStatic: bool, index: u32, type: Type, slotIndex: u32, droppedAt: i64): void {
  const column = (isStatic ? cursor.staticRow : cursor.row).column(index);
  const slot = sideAt(cursor.side).slots.at(slotIndex);
  column.type = changetype<usize>(type);
  column.length = type.unprefixedLength;
  column.plainLength = slot.multiCell || slot.counter || droppedAt !== NONE ? NEVER_PLAIN : column.length;
  column.multiCell = slot.multiCell;
  column.slot = changetype<usize>(slot);
  column.builder = changetype<usize>(slot.builder);
  column.droppedAt = droppedAt;
  column.doubtful = (slot.flags & SlotFlag.Doubtful) !== 0;
  if (column.doubtful) cursor.hasDoubtfulColumn = true;
}
