// One row for each stored cell, row marker and deletion, with what became of it. A row that has several versions is
// merged first, to learn what won, and then decoded again.
import { CellsColumn, Kind } from '../abi';
import { Buffer } from '../bytes';
import { Batch } from '../column/builder';
import { Cursor, MarkerKind } from '../decode/cursor';
import { PlainRows } from '../decode/plain-rows';
import { DEAD, NONE, StoredColumn, StoredRow } from '../decode/row';
import { Cell, Rules } from '../merge/cell';
import { contributes, counterTotal, mergeCounter } from '../merge/counter';
import { Merge } from '../merge/merge';
import { MergedRow } from '../merge/merged-row';
import { Slot } from '../merge/slot';
import { compare } from '../value/compare';
import { Type } from '../value/type';
import { CellColumns, Status, Written } from './cell-columns';
import { fillPartitionKey, Output } from './output';

const NO_SLOT = changetype<Slot>(0);
const NO_VALUE = changetype<Type>(0);
const TOTAL = memory.data(16, 8);

@unmanaged
export class CellsView {
  out: CellColumns = new CellColumns();
  run: PlainRows = new PlainRows();
  /** A counter's shards are judged by the merge, even in a row that has one version. */
  hasCounters: bool = false;

  // The stored row that is being decoded, and the merge of its versions. A lone row's cells are not merged: all have won.
  stored: StoredRow = changetype<StoredRow>(0);
  merged: MergedRow = changetype<MergedRow>(0);
  lone: bool = false;
  /** That of the row's marker, and so of a lone row's plain cells. */
  rowStatus: Status = Status.Live;
  /** The deletion of the collection that is being decoded, and how far into its winning cells the decoder has come. */
  collectionDeletion: i64 = NONE;
  winner: u32 = 0;
  /** A counter's cell is shown as a bigint, the sum of its shards. */
  shards: Buffer = new Buffer();
  bigint: Type = Type.of(Kind.Integer, 8);

  constructor() {
    const slots = Merge.side.slots;
    for (let i: u32 = 0; i < slots.length; i++) if (slots.at(i).counter || slots.at(i).counterEntries) this.hasCounters = true;
  }

  openPartition(): void {
    const side = Merge.side;
    Output.repeatedBytes = Merge.group.at(0).key.bytes.length;
    side.mergeStatics();
    this.lone = false;
    for (let i: u32 = 0; i < Merge.group.length; i++) {
      const cursor = Merge.group.at(i);
      this.putDeletion(Written.PartitionDeletion, NO_SLOT, cursor.deletion, cursor.deletedAt, NONE, side.partitionDeletion);
      if (side.hasStatics && cursor.staticRow.end) this.putRow(side.statics, cursor.staticRow, side.partitionDeletion);
      this.out.putPlace(cursor, Batch.rows, false);
    }
  }

  @inline closePartition(): void {
    fillPartitionKey();
  }

  @inline flush(): void {
    fillPartitionKey();
  }

  marker(cursor: Cursor): void {
    const row = cursor.row;
    const start = Batch.rows;
    const partitionDeletion = Merge.side.partitionDeletion;
    const sortsBefore = cursor.markerKind <= MarkerKind.ExclusiveEndInclusiveStart;
    if (row.deletion !== NONE) Output.putNumber(CellsColumn.Inclusive, <i64>!sortsBefore);
    this.putDeletion(Written.RangeEnd, NO_SLOT, row.deletion, row.deletedAt, partitionDeletion, NONE);
    if (cursor.rangeDeletion !== NONE) Output.putNumber(CellsColumn.Inclusive, <i64>sortsBefore);
    this.putDeletion(Written.RangeStart, NO_SLOT, cursor.rangeDeletion, row.expires, partitionDeletion, NONE);
    this.out.putPlace(cursor, start, true);
  }

  @inline loneRow(_cursor: Cursor): void {
    this.row();
  }

  plainRows(cursor: Cursor): void {
    const most = Output.roomForRun(cursor.row.columnCount + 1);
    const count = this.run.pass(cursor, most, true, Merge.side.around, Rules.asOf, Rules.now);
    if (!count) return;
    this.out.putRun(this.run, cursor, count);
    Output.endRun();
  }

  row(): void {
    const side = Merge.side;
    this.lone = Merge.versions.length === 1 && !this.hasCounters;
    if (this.lone) side.row.mergeHeads(Merge.versions, side.index, side.around);
    else side.mergeRow();
    for (let i: u32 = 0; i < Merge.versions.length; i++) {
      const cursor = Merge.versions.at(i);
      const start = Batch.rows;
      this.putRow(side.row, cursor.current, side.around);
      this.out.putPlace(cursor, start, true);
    }
  }

  private putRow(merged: MergedRow, row: StoredRow, around: i64): void {
    this.stored = row;
    this.merged = merged;
    if (row.timestamp !== NONE) {
      const deleted = row.timestamp <= merged.deletion || merged.marker.ttl === DEAD;
      this.rowStatus = status(deleted, merged.marker.value === changetype<usize>(row), row.ttl, row.expires);
      this.out.note(Written.Marker, NO_SLOT, NO_VALUE, 0, 0);
    }
    this.putDeletion(Written.RowDeletion, NO_SLOT, row.deletion, row.deletedAt, around, merged.deletion);
    const newest = max(merged.deletion, merged.marker.timestamp);
    this.putDeletion(Written.RowDeletion, NO_SLOT, row.shadowable, row.deletedAt, around, newest);
    row.decodeCells<CellsView>(this, this.lone && row.timestamp !== NONE && row.ttl !== DEAD);
    this.putRowWrite();
  }

  /** Adds the marker and the plain cells that have been noted. */
  @inline private putRowWrite(): void {
    if (this.out.hasNotes) this.out.putWrite(this.stored.timestamp, this.stored.ttl, this.stored.expires, this.rowStatus);
  }

  @inline plainCell(_row: StoredRow, column: StoredColumn, value: usize, length: u32): bool {
    const slot = changetype<Slot>(column.slot);
    this.out.note(Written.Cell, slot, slot.type, value, length);
    return true;
  }

  openCollection(column: StoredColumn, deletion: i64, deletedAt: i64): void {
    const slot = changetype<Slot>(column.slot);
    const wider = max(this.merged.deletion, column.droppedAt);
    this.winner = 0;
    this.collectionDeletion = this.lone ? deletion : slot.deletion;
    this.putDeletion(Written.CollectionDeletion, slot, deletion, deletedAt, wider, this.collectionDeletion);
  }

  @inline closeCollection(_column: StoredColumn): void {}

  cell(
    column: StoredColumn,
    timestamp: i64,
    ttl: i32,
    expires: i64,
    path: usize,
    pathLength: u32,
    value: usize,
    length: u32,
  ): void {
    const slot = changetype<Slot>(column.slot);
    let type = timestamp <= column.droppedAt ? changetype<Type>(column.type) : slot.type;
    this.putRowWrite();
    if (path) type = this.out.putPath(type, slot, path, pathLength);
    if (ttl === DEAD) this.out.note(Written.CellDeletion, slot, NO_VALUE, 0, 0);
    else if (type && type.kind === Kind.Counter) this.noteCounter(slot, value, length);
    else this.out.note(Written.Cell, slot, type, value, length);

    let deleted = timestamp <= max(max(this.merged.deletion, column.droppedAt), path ? this.collectionDeletion : NONE);
    let won = true;
    if (!this.lone && !deleted) {
      const winner = path ? this.winnerAt(slot, path, pathLength) : slot;
      deleted = !this.merged.has(slot) || (winner.ttl === DEAD && ttl !== DEAD);
      won = !deleted && slot.counter && ttl !== DEAD ? contributes(slot.cells, value) : winner.value === value;
    }
    this.out.putWrite(timestamp, ttl, expires, status(deleted, won, max(ttl, 0), expires));
  }

  private noteCounter(slot: Slot, value: usize, length: u32): void {
    this.shards.length = 0;
    if (length) mergeCounter(this.shards, value, length);
    store<i64>(TOTAL, bswap(counterTotal(this.shards)));
    this.out.note(Written.Cell, slot, this.bigint, TOTAL, 8);
  }

  private winnerAt(slot: Slot, path: usize, length: u32): Cell {
    for (; this.winner + 1 < slot.count; this.winner++) {
      const cell = slot.cell(this.winner);
      if (cell.path === path || compare(slot.pathType, cell.path, cell.pathLength, path, length) >= 0) break;
    }
    return slot.cell(this.winner);
  }

  /** A deletion is live while it is in force: no wider one covers it, and none of its own kind is newer. */
  @inline private putDeletion(kind: Written, slot: Slot, timestamp: i64, deletedAt: i64, wider: i64, newest: i64): void {
    if (timestamp === NONE) return;
    this.putRowWrite();
    this.out.note(kind, slot, NO_VALUE, 0, 0);
    this.out.putWrite(timestamp, DEAD, deletedAt, status(timestamp <= wider, timestamp >= newest, 0, 0));
  }
}

function status(deleted: bool, won: bool, ttl: i32, expires: i64): Status {
  return deleted ? Status.Deleted : !won ? Status.Overwritten : Rules.isLive(ttl, expires) ? Status.Live : Status.Expired;
}
