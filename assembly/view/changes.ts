// The rows that differ between two sources. Both go through one merge; each is reconciled apart, at its own clock.
import { Kind, SlotFlag } from '../abi';
import { Batch } from '../column/builder';
import { Cursor } from '../decode/cursor';
import { counterTotal } from '../merge/counter';
import { Merge, Side } from '../merge/merge';
import { MergedRow } from '../merge/merged-row';
import { Slot } from '../merge/slot';
import { sameValue } from '../value/compare';
import { NULL, Type } from '../value/type';
import { fillPartitionKey, Output, putClustering, putMerged } from './output';

const CHANGE_COLUMN: u32 = 0;

/** `Merge.side` is the old source and `Merge.otherSide` the new. Their slots have the same indexes. */
@unmanaged
export class ChangesView {
  staticsChanged: bool = false;

  openPartition(): void {
    Output.repeatedBytes = Merge.group.at(0).key.bytes.length;
    if (!Merge.side.hasStatics) return;
    Merge.side.activate();
    Merge.side.mergeStatics();
    Merge.otherSide.activate();
    Merge.otherSide.mergeStatics();
    this.staticsChanged = differ(Merge.side.statics, Merge.otherSide.statics);
  }

  closePartition(): void {
    Merge.side.activate();
    const existed = Merge.side.hasStaticOnlyRow;
    Merge.otherSide.activate();
    const exists = Merge.otherSide.hasStaticOnlyRow;
    if (existed !== exists || (exists && this.staticsChanged)) put(existed, exists, false);
    fillPartitionKey();
  }

  @inline flush(): void {
    fillPartitionKey();
  }

  @inline marker(_cursor: Cursor): void {}

  @inline loneRow(_cursor: Cursor): void {
    this.row();
  }

  @inline plainRows(_cursor: Cursor): void {}

  row(): void {
    const existed = mergeSide(Merge.side);
    const exists = mergeSide(Merge.otherSide);
    if (existed !== exists || (exists && (this.staticsChanged || differ(Merge.side.row, Merge.otherSide.row)))) {
      put(existed, exists, true);
    }
  }
}

function mergeSide(side: Side): bool {
  side.activate();
  const live = side.mergeRow().isLive;
  if (live) side.hadRow = true;
  return live;
}

/** A deleted row shows its old values, and any other its new ones. */
function put(existed: bool, exists: bool, isRow: bool): void {
  const side = exists ? Merge.otherSide : Merge.side;
  side.activate();
  putMerged(side.statics, Batch.rows);
  if (isRow) {
    putMerged(side.row, Batch.rows);
    putClustering(Merge.versions.at(0).clustering);
  }
  const changes = Output.own.get(CHANGE_COLUMN);
  if (changes) {
    changes.heap.addAscii(!exists ? 'delete' : existed ? 'update' : 'insert');
    changes.closeString(Batch.rows);
  }
  Output.endRow();
}

function differ(before: MergedRow, after: MergedRow): bool {
  for (let i: u32 = 0; i < before.slots.length; i++) {
    const slot = before.slots.at(i);
    if (slotsDiffer(slot, true, Merge.otherSide.slots.at(slot.index), after.has(Merge.otherSide.slots.at(slot.index))))
      return true;
  }
  for (let i: u32 = 0; i < after.slots.length; i++) {
    const slot = after.slots.at(i);
    const old = Merge.side.slots.at(slot.index);
    if (!before.has(old) && slotsDiffer(old, false, slot, true)) return true;
  }
  return false;
}

function slotsDiffer(a: Slot, hasA: bool, b: Slot, hasB: bool): bool {
  if (!a.wanted || a.flags & SlotFlag.Doubtful) return false;
  const type = a.type;
  let same = true;
  for (let i: u32 = 0, j: u32 = 0; same; i++, j++) {
    Merge.side.activate();
    i = a.nextLive(i);
    const moreA = hasA && i < a.count;
    Merge.otherSide.activate();
    j = b.nextLive(j);
    const moreB = hasB && j < b.count;
    if (!a.multiCell) {
      const aLength = moreA ? lengthAsRead(type, a.length) : NULL;
      const bLength = moreB ? lengthAsRead(type, b.length) : NULL;
      if (a.counter && aLength > 0 && bLength > 0) return counterTotal(a.cells) !== counterTotal(b.cells);
      return !sameValue(type, a.value, aLength, b.value, bLength);
    }
    if (!moreA || !moreB) return moreA !== moreB;
    const x = a.cell(i);
    const y = b.cell(j);
    if (type.kind !== Kind.List && !sameValue(a.pathType, x.path, x.pathLength, y.path, y.pathLength)) return true;
    same = sameValue(type.cellType(x.path, x.pathLength), x.value, x.length, y.value, y.length);
  }
  return true;
}

/** An empty value reads as null, unless it is text or a blob. */
function lengthAsRead(type: Type, length: u32): i32 {
  return length || type.kind <= Kind.Text ? length : NULL;
}
