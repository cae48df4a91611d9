// Reconciliation: several stored versions of one row in, the row that a read sees out.
import { Rule, SlotFlag } from '../abi';
import { List } from '../bytes';
import { Cursor } from '../decode/cursor';
import { NONE, StoredColumn, StoredRow } from '../decode/row';
import { livenessInDoubt } from '../host';
import { Cell, Rules } from './cell';
import { Slot } from './slot';

/** The deletion that covers a row: the greatest of those around it and its own. A newer marker voids a shadowable one. */
export function rowDeletion(around: i64, own: i64, shadowable: i64, marker: i64): i64 {
  if (marker <= shadowable) return max(around, max(own, shadowable));
  // Cassandra keeps one deletion a row, so the shadowable one had already replaced an older one.
  return shadowable > own && !(Rules.flags & Rule.Scylla) ? around : max(around, own);
}

@unmanaged
export class MergedRow {
  /** What is this old or older is deleted. */
  deletion: i64 = NONE;
  /** The winning row marker. Its `value` tells which stored row had it. */
  marker: Cell = new Cell();
  markerLive: bool = false;
  stamp: u32 = 0;
  /** The slots that the row has. */
  slots: List<Slot> = new List<Slot>();
  isStatic: bool = false;
  /** Whether any slot is wanted. If none is, a live marker settles all. */
  anyWanted: bool = false;

  @inline has(slot: Slot): bool {
    return slot.stamp === this.stamp;
  }

  /** Merges the rows at hand of those `cursors` that belong to `side`, under the deletion `around`. */
  merge(cursors: List<Cursor>, side: u32, around: i64): void {
    this.mergeHeads(cursors, side, around);
    if (this.markerLive && !this.anyWanted) return;
    for (let i: u32 = 0; i < cursors.length; i++) {
      const cursor = cursors.at(i);
      const row = this.storedRow(cursor);
      if (cursor.side === side && row.end) row.decodeCells<MergedRow>(this, Rules.visible(row.timestamp) > this.deletion);
    }
  }

  /** Their markers and deletions alone. */
  @inline mergeHeads(cursors: List<Cursor>, side: u32, around: i64): void {
    const marker = this.marker;
    let own = NONE;
    let shadowable = NONE;
    marker.timestamp = NONE;
    for (let i: u32 = 0; i < cursors.length; i++) {
      const cursor = cursors.at(i);
      if (cursor.side !== side) continue;
      const row = this.storedRow(cursor);
      const timestamp = Rules.visible(row.timestamp);
      if (
        timestamp > marker.timestamp ||
        (timestamp === marker.timestamp && timestamp !== NONE && marker.compareExpiry(row.ttl, row.expires) > 0)
      ) {
        marker.set(timestamp, row.ttl, row.expires, changetype<usize>(row), 0);
      }
      own = max(own, Rules.visible(row.deletion));
      shadowable = max(shadowable, Rules.visible(row.shadowable));
    }
    this.deletion = shadowable === NONE ? max(around, own) : rowDeletion(around, own, shadowable, marker.timestamp);
    this.markerLive = marker.timestamp > this.deletion && Rules.isLive(marker.ttl, marker.expires);
    this.stamp++;
    this.slots.length = 0;
  }

  @inline storedRow(cursor: Cursor): StoredRow {
    return this.isStatic ? cursor.staticRow : cursor.current;
  }

  /** A row exists if its marker or any of its cells is live. */
  @inline get isLive(): bool {
    return this.markerLive || this.hasLiveCell();
  }

  private hasLiveCell(): bool {
    if (Rules.flags & Rule.StrictLiveness && !this.isStatic) return false;
    let doubtful: i32 = -1;
    for (let i: u32 = 0; i < this.slots.length; i++) {
      const slot = this.slots.at(i);
      if (!slot.isLive) continue;
      if (!(slot.flags & SlotFlag.Doubtful)) return true;
      doubtful = slot.index;
    }
    if (doubtful >= 0) livenessInDoubt(doubtful);
    return false;
  }

  @inline private touch(slot: Slot): void {
    if (this.has(slot)) return;
    slot.stamp = this.stamp;
    slot.clear();
    this.slots.pushReserved(slot);
  }

  @inline private matters(slot: Slot): bool {
    return slot.wanted || !this.markerLive;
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
    const slot = changetype<Slot>(column.slot);
    if (this.matters(slot) && timestamp > max(this.deletion, column.droppedAt) && timestamp <= Rules.asOf) {
      if (path) slot.addElement(timestamp, ttl, expires, path, pathLength, value, length);
      else if (!slot.counter) {
        this.touch(slot);
        slot.reconcile(timestamp, ttl, expires, value, length);
      } else if (this.deletion === NONE || !(Rules.flags & Rule.Scylla)) {
        // In ScyllaDB, a deletion kills a counter whatever their timestamps.
        this.touch(slot);
        slot.addCounter(timestamp, ttl, expires, value, length);
      }
    }
  }

  @inline plainCell(row: StoredRow, column: StoredColumn, value: usize, length: u32): bool {
    const slot = changetype<Slot>(column.slot);
    if (!this.matters(slot)) return true;
    if (!this.has(slot)) {
      slot.stamp = this.stamp;
      this.slots.pushReserved(slot);
    } else if (row.timestamp <= slot.timestamp) return row.timestamp < slot.timestamp;
    slot.set(row.timestamp, row.ttl, row.expires, value, length);
    return true;
  }

  @inline openCollection(column: StoredColumn, deletion: i64, _deletedAt: i64): void {
    const slot = changetype<Slot>(column.slot);
    if (this.matters(slot)) {
      this.touch(slot);
      slot.openVersion(Rules.visible(deletion));
    }
  }

  @inline closeCollection(column: StoredColumn): void {
    const slot = changetype<Slot>(column.slot);
    if (this.matters(slot)) slot.closeVersion();
  }
}
