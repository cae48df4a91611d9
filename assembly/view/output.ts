// The output columns, and the ways of filling them that the views share.
import { Kind, Target } from '../abi';
import { List } from '../bytes';
import { Batch, Builder } from '../column/builder';
import { Clustering } from '../decode/clustering';
import { MAX_RUN } from '../decode/plain-rows';
import { CELL_BYTES, Cell, Rules } from '../merge/cell';
import { counterTotal } from '../merge/counter';
import { Merge } from '../merge/merge';
import { MergedRow } from '../merge/merged-row';
import { Slot } from '../merge/slot';
import { Type } from '../value/type';

/** The builders of some numbered things, of which the query may want any. */
@unmanaged
export class Builders extends List<Builder> {
  set(index: u32, builder: Builder): void {
    while (this.length <= index) this.push(changetype<Builder>(0));
    store<Builder>(this.items + index * 4, builder);
  }

  /** 0 if it is not wanted. */
  @inline get(index: u32): Builder {
    return index < this.length ? this.at(index) : changetype<Builder>(0);
  }
}

export class Output {
  static all: List<Builder> = changetype<List<Builder>>(0);
  static partitionKey: Builders = changetype<Builders>(0);
  static clustering: Builders = changetype<Builders>(0);
  /** The columns that a view has of its own. */
  static own: Builders = changetype<Builders>(0);
  static lastModified: Builder = changetype<Builder>(0);
  static entryKey: Builder = changetype<Builder>(0);
  static entryValue: Builder = changetype<Builder>(0);
  /** The composite of a partition key of several columns, or 0. */
  static keyType: Type = changetype<Type>(0);
  /** The first row of the batch that still lacks its partition key. */
  static runStart: u32 = 0;
  /** How many bytes each row of the partition repeats. */
  static repeatedBytes: u32 = 0;
  static reserved: u32 = 0;

  @inline static endRow(): void {
    Batch.rows++;
    Batch.bytes += Output.repeatedBytes;
  }

  /**
   * For a view that may write any number of rows before the merge looks at the batch again. Leaves room for one more, and
   * gives the index of the first.
   */
  @inline static addRows(count: u32): u32 {
    const first = Batch.rows;
    Batch.rows += count;
    Batch.bytes += count * Output.repeatedBytes;
    if (Batch.rows >= Output.reserved) Output.reserve(Batch.rows * 2);
    return first;
  }

  /** How many plain rows may follow, if each gives up to `each` rows. Only a row at hand can end a batch. */
  @inline static roomForRun(each: u32): u32 {
    return min(MAX_RUN, min((Batch.maxBytes - Batch.bytes) / (Output.repeatedBytes + 1), Batch.maxRows - Batch.rows - 1) / each);
  }

  /** So a run leaves it short of full. */
  @inline static endRun(): void {
    Batch.bytes = min(Batch.bytes, Batch.maxBytes - 1);
  }

  static reserve(rows: u32): void {
    Output.reserved = rows;
    for (let i: u32 = 0; i < Output.all.length; i++) Output.all.at(i).reserve(rows);
  }

  @inline static putNumber(column: u32, value: i64): void {
    const builder = Output.own.get(column);
    if (builder) builder.putNumber(Batch.rows, value);
  }
}

export function putClustering(clustering: Clustering): void {
  const builders = Output.clustering;
  const count = min(builders.length, clustering.size);
  let i: u32 = 0;
  for (; i < count; i++) {
    const builder = builders.at(i);
    if (builder && (clustering.length(i) < 0 || !builder.tryPut(Batch.rows, clustering.value(i), clustering.length(i)))) break;
  }
  for (; i < count; i++) if (builders.at(i)) builders.at(i).putValue(Batch.rows, clustering.value(i), clustering.length(i));
}

/** Writes one clustering into the rows from `start` on. */
export function fillClustering(clustering: Clustering, start: u32): void {
  for (let i: u32 = 0; i < min(Output.clustering.length, clustering.size); i++) {
    const builder = Output.clustering.at(i);
    if (builder) fillCounted(builder, start, Batch.rows, clustering.value(i), clustering.length(i));
  }
}

/** Writes `count` values from `start` on, each up to its index in `ends`. `entries` has an address and a length for each. */
export function fillRuns(builder: Builder, entries: usize, start: u32, ends: usize, count: u32): void {
  for (const last = ends + count * 4; ends < last; ends += 4, entries += 8) {
    const end = load<u32>(ends);
    const value = load<u32>(entries);
    const length = load<i32>(entries, 4);
    if (length === builder.verbatim) builder.fillFrom(value, start, end);
    else fillCounted(builder, start, end, value, length);
    start = end;
  }
}

function fillCounted(builder: Builder, start: u32, end: u32, value: usize, length: i32): void {
  fill(builder, start, end, value, length);
  if (builder.hasOffsets) Batch.bytes += max(length, 0) * (end - start - 1);
}

/** Writes the partition key into the rows that the partition has added to the batch. It is decoded once for them all. */
export function fillPartitionKey(): void {
  const start = Output.runStart;
  Output.runStart = Batch.rows;
  if (start === Batch.rows || !Output.partitionKey.length) return;
  const key = Merge.group.at(0).key.bytes;
  const type = Output.keyType;
  if (!type) {
    fill(Output.partitionKey.at(0), start, Batch.rows, key.start, key.length);
    return;
  }
  type.parts.open(type, key.start, key.length);
  for (let i: u32 = 0; i < Output.partitionKey.length; i++) {
    type.parts.next(type);
    if (Output.partitionKey.at(i)) fill(Output.partitionKey.at(i), start, Batch.rows, type.parts.value, type.parts.length);
  }
}

function fill(builder: Builder, start: u32, end: u32, value: usize, length: i32): void {
  builder.put(start, value, length);
  if (start + 1 === end || builder.length <= start) return;
  if (builder.target < Target.List) builder.repeat(end);
  else for (let row = start + 1; row < end; row++) builder.putValue(row, value, length);
}

/** Writes the wanted columns of a merged row. */
export function putMerged(merged: MergedRow, row: u32): void {
  const count = merged.slots.length;
  for (let i = putPlainSlots(merged.slots, 0, row); i < count; i = putPlainSlots(merged.slots, i + 1, row)) {
    putSlot(merged.slots.at(i), row);
  }
}

/** Writes slots from `index` on for as long as that takes no call, and gives the index of the first that does. */
function putPlainSlots(slots: List<Slot>, index: u32, row: u32): u32 {
  for (; index < slots.length; index++) {
    const slot = slots.at(index);
    const builder = slot.plainBuilder;
    if (!builder || slot.ttl || !builder.tryPut(row, slot.value, slot.length)) break;
  }
  return index;
}

function putSlot(slot: Slot, row: u32): void {
  const builder = slot.builder;
  if (slot.writeTimes) putWriteTimes(slot, row, false);
  if (slot.ttls) putWriteTimes(slot, row, true);
  if (!builder) return;
  if (slot.multiCell) {
    for (let at = slot.cells.start, end = at + slot.cells.length; at < end; at += CELL_BYTES) {
      const cell = changetype<Cell>(at);
      if (slot.shows(cell)) builder.putCell(row, cell.path, cell.pathLength, cell.value, cell.length);
    }
  } else if (Rules.isLive(slot.ttl, slot.expires)) {
    if (!slot.counter) builder.putValue(row, slot.value, slot.length);
    else if (slot.length) builder.putNumber(row, counterTotal(slot.cells));
  }
}

/** As CQL's WRITETIME() or TTL(): a number for one cell, a list for many. A user type's list has an entry a field. */
function putWriteTimes(slot: Slot, row: u32, ttl: bool): void {
  const builder = ttl ? slot.ttls : slot.writeTimes;
  const hasFields = slot.multiCell && slot.type.kind === Kind.Tuple;
  const first = builder.elements;
  const fields = hasFields && slot.isLive ? slot.type.children.length : 0;
  for (let i: u32 = 0; i < fields; i++) builder.addElement(row);
  for (let index = slot.nextLive(0); index < slot.count; index = slot.nextLive(index + 1)) {
    const cell = slot.cell(index);
    if (!slot.multiCell) putWriteTime(builder, row, cell, ttl);
    else {
      const element = hasFields ? first + slot.type.fieldIndex(cell.path, cell.pathLength) : builder.addElement(row);
      putWriteTime(builder.children.at(0), element, cell, ttl);
    }
  }
}

function putWriteTime(builder: Builder, index: u32, cell: Cell, ttl: bool): void {
  if (!ttl) builder.putNumber(index, cell.timestamp);
  else if (cell.ttl) builder.putNumber(index, min<i64>(cell.expires - Rules.now, i32.MAX_VALUE));
}
