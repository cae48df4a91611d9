// The rows of SELECT *.
import { Rule, SlotFlag } from '../abi';
import { Batch, Builder } from '../column/builder';
import { Cursor } from '../decode/cursor';
import { PlainRows } from '../decode/plain-rows';
import { NONE, StoredColumn, StoredRow } from '../decode/row';
import { Rules } from '../merge/cell';
import { counterTotal } from '../merge/counter';
import { Merge } from '../merge/merge';
import { MergedRow } from '../merge/merged-row';
import { Slot } from '../merge/slot';
import { fillPartitionKey, Output, putClustering, putMerged } from './output';

@unmanaged
export class RowsView {
  // A row that has one version needs no slots: this view is then the decoder's sink, and cells go straight to their columns.
  deletion: i64 = NONE;
  collectionDeletion: i64 = NONE;
  live: bool = false;
  wantsCells: bool = false;
  /** Whether that short cut can give all that the query wants. */
  direct: bool = true;
  /** The map whose entries are the rows of a super-column table, or 0. */
  entries: Slot = changetype<Slot>(0);
  /** Where the versions of one such entry are merged, if it is a counter. */
  counter: Slot = new Slot();

  run: PlainRows = new PlainRows();

  constructor() {
    const slots = Merge.side.slots;
    this.wantsCells = Merge.side.row.anyWanted;
    this.direct = !Output.lastModified && !(Rules.flags & Rule.StrictLiveness);
    for (let i: u32 = 0; i < slots.length; i++) {
      const slot = slots.at(i);
      if (slot.flags & SlotFlag.Entries) this.entries = slot;
      if (this.entries || slot.counter || slot.writeTimes || slot.ttls) this.direct = false;
    }
  }

  @inline openPartition(): void {
    const side = Merge.side;
    Output.repeatedBytes = Merge.group.at(0).key.bytes.length;
    side.mergeStatics();
    if (side.statics.anyWanted) {
      for (let i: u32 = 0; i < Merge.group.length; i++) Output.repeatedBytes += Merge.group.at(i).staticBytes.length;
    }
  }

  @inline closePartition(): void {
    if (Merge.side.hasStaticOnlyRow) {
      if (Output.lastModified) Output.lastModified.putNumber(Batch.rows, newestWrite(Merge.side.statics));
      Output.endRow();
    }
    this.flush();
  }

  /** Fills in what is the same for all of a partition's rows. */
  @inline flush(): void {
    if (Merge.side.statics.anyWanted) for (let row = Output.runStart; row < Batch.rows; row++) putMerged(Merge.side.statics, row);
    fillPartitionKey();
  }

  @inline marker(_cursor: Cursor): void {}

  @inline loneRow(cursor: Cursor): void {
    const row = cursor.current;
    const side = Merge.side;
    if (!this.direct || row.shadowable !== NONE) this.row();
    else {
      const deletion = max(side.around, Rules.visible(row.deletion));
      const markerLive = Rules.visible(row.timestamp) > deletion && Rules.isLive(row.ttl, row.expires);
      this.deletion = deletion;
      this.live = markerLive;
      if (this.wantsCells || !markerLive) row.decodeCells<RowsView>(this, markerLive);
      if (this.live) {
        if (Output.clustering.length) putClustering(cursor.clustering);
        Output.endRow();
        side.hadRow = true;
      } else if (cursor.hasDoubtfulColumn) this.row();
    }
  }

  plainRows(cursor: Cursor): void {
    const run = this.run;
    const most = Output.roomForRun(1);
    const count = this.direct ? run.pass(cursor, most, this.wantsCells, Merge.side.around, Rules.asOf, Rules.now) : 0;
    if (!count) return;
    for (let i: u32 = 0; i < Output.clustering.length; i++) {
      if (Output.clustering.at(i)) Output.clustering.at(i).putMany(Batch.rows, run.column(i), count);
    }
    for (let i: u32 = 0; this.wantsCells && i < cursor.row.columnCount; i++) {
      const builder = changetype<Builder>(cursor.row.column(i).builder);
      if (builder) builder.putMany(Batch.rows, run.column(cursor.clusteringCount + i), count);
    }
    Output.addRows(count);
    Output.endRun();
    Merge.side.hadRow = true;
  }

  row(): void {
    const side = Merge.side;
    const merged = side.mergeRow();
    if (this.entries) this.putEntries(merged);
    else if (merged.isLive) {
      putMerged(merged, Batch.rows);
      if (Output.lastModified) Output.lastModified.putNumber(Batch.rows, max(newestWrite(merged), newestWrite(side.statics)));
      putClustering(Merge.versions.at(0).clustering);
      Output.endRow();
      side.hadRow = true;
    }
  }

  private putEntries(merged: MergedRow): void {
    const slot = this.entries;
    if (!merged.has(slot)) return;
    const counter = this.counter;
    for (let index: u32 = 0; index < slot.count; ) {
      let cell = slot.cell(index);
      const path = cell.path;
      const pathLength = cell.pathLength;
      if (slot.counterEntries) {
        index = slot.mergeCounterEntry(index, counter);
        cell = counter;
      } else index++;
      if (!slot.shows(cell)) continue;
      putClustering(Merge.versions.at(0).clustering);
      if (Output.entryKey) Output.entryKey.putValue(Batch.rows, path, pathLength);
      if (Output.entryValue) {
        if (slot.counterEntries) Output.entryValue.putNumber(Batch.rows, counterTotal(counter.cells));
        else Output.entryValue.putValue(Batch.rows, cell.value, cell.length);
      }
      if (Output.lastModified) Output.lastModified.putNumber(Batch.rows, cell.timestamp);
      Output.addRows(1);
    }
  }

  @inline cell(
    column: StoredColumn,
    timestamp: i64,
    ttl: i32,
    expires: i64,
    path: usize,
    pathLength: u32,
    value: usize,
    length: u32,
  ): void {
    const deletion = max(path ? this.collectionDeletion : this.deletion, column.droppedAt);
    if (timestamp > deletion && timestamp <= Rules.asOf && Rules.isLive(ttl, expires)) {
      const builder = changetype<Builder>(column.builder);
      if (!column.doubtful) this.live = true;
      if (builder) {
        if (path) builder.putCell(Batch.rows, path, pathLength, value, length);
        else builder.put(Batch.rows, value, length);
      }
    }
  }

  @inline plainCell(_row: StoredRow, column: StoredColumn, value: usize, length: u32): bool {
    const builder = changetype<Builder>(column.builder);
    return !builder || builder.tryPut(Batch.rows, value, length);
  }

  @inline openCollection(_column: StoredColumn, deletion: i64, _deletedAt: i64): void {
    this.collectionDeletion = max(this.deletion, Rules.visible(deletion));
  }

  @inline closeCollection(_column: StoredColumn): void {}
}

/** The timestamp of the newest live cell or marker. */
function newestWrite(merged: MergedRow): i64 {
  let newest = merged.markerLive ? merged.marker.timestamp : NONE;
  for (let i: u32 = 0; i < merged.slots.length; i++) {
    const slot = merged.slots.at(i);
    if (slot.flags & SlotFlag.Doubtful) continue;
    for (let index = slot.nextLive(0); index < slot.count; index = slot.nextLive(index + 1)) {
      newest = max(newest, slot.cell(index).timestamp);
    }
  }
  return newest;
}
