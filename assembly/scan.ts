// Runs a scan that setup.ts has described: `start`, then for each span its bounds, `openSpan`, `enterFile`, and `fill`.
import { View } from './abi';
import { Buffer, Bytes } from './bytes';
import { Batch } from './column/builder';
import { clear, finish } from './column/finish';
import { describeArrow, describeVectors } from './column/layout';
import { Cursor } from './decode/cursor';
import { advance, enter, Merge } from './merge/merge';
import { CellsView } from './view/cells';
import { ChangesView } from './view/changes';
import { Output } from './view/output';
import { PartitionStatsView } from './view/partition-stats';
import { RowsView } from './view/rows';

let kind = View.Rows;
let view: usize = 0;
let nodes = changetype<Buffer>(0);

export function start(viewKind: View): void {
  kind = viewKind;
  nodes = new Buffer();
  if (kind === View.Rows) view = changetype<usize>(new RowsView());
  else if (kind === View.PartitionStats) view = changetype<usize>(new PartitionStatsView());
  else if (kind === View.Cells) view = changetype<usize>(new CellsView());
  else view = changetype<usize>(new ChangesView());
  Output.reserve(Batch.maxRows + 1);
}

/**
 * Sets an end of the span from `length` bytes: a 16-byte token, then perhaps a u16 length and a key, then perhaps
 * clustering values, each after its i32 length. They must outlast the span. No bytes: that end is open.
 * `side` says whether the bound lies before or after what it names.
 */
export function setBound(isEnd: bool, at: usize, length: u32, side: i32): void {
  const bound = isEnd ? Merge.end : Merge.start;
  bound.open = !length;
  bound.hasKey = length > 16;
  bound.high = Bytes.u64(at);
  bound.low = Bytes.u64(at + 8);
  bound.bytes.set(at + 18, bound.hasKey ? Bytes.u16(at + 16) : 0);
  bound.clustering.side = side;
  bound.clustering.deserialize(at + 18 + bound.bytes.length, at + length);
}

/** `block` is 0 where there is none to jump to. */
export function enterFile(file: u32, position: f64, block: f64, openDeletion: i64): void {
  enter(Merge.cursors.at(file), <u64>position, <u64>block, openDeletion);
}

/** Adds rows to the batch until it is full or the span ends, and gives whether the span has ended. */
export function fill(): bool {
  if (kind === View.Rows) return fillFrom<RowsView>(changetype<RowsView>(view));
  if (kind === View.PartitionStats) return fillFrom<PartitionStatsView>(changetype<PartitionStatsView>(view));
  if (kind === View.Cells) return fillFrom<CellsView>(changetype<CellsView>(view));
  return fillFrom<ChangesView>(changetype<ChangesView>(view));
}

function fillFrom<V>(view: V): bool {
  const ended = advance<V>(view);
  view.flush();
  return ended;
}

export function batchFull(): bool {
  return Batch.full;
}

/** Completes the batch, and gives its number of rows. */
export function finishBatch(): u32 {
  for (let i: u32 = 0; i < Output.all.length; i++) finish(Output.all.at(i), Batch.rows);
  return Batch.rows;
}

/** Gives the address of the finished batch's nodes. Arrow's layout describes the whole batch, whatever the range. */
export function describe(asVectors: bool, firstRow: u32, rows: u32): usize {
  nodes.length = 0;
  for (let i: u32 = 0; i < Output.all.length; i++) {
    if (asVectors) describeVectors(nodes, Output.all.at(i), firstRow, rows, true);
    else describeArrow(nodes, Output.all.at(i));
  }
  return nodes.start;
}

export function clearBatch(): void {
  for (let i: u32 = 0; i < Output.all.length; i++) clear(Output.all.at(i));
  Batch.rows = 0;
  Batch.bytes = 0;
  Output.runStart = 0;
}

/** The address and length of `Merge.checkpoint`, as two u32. */
export function checkpoint(): Buffer {
  return Merge.checkpoint;
}

/** The number of the file that the bytes at `address` came from, or -1. */
export function fileAt(address: usize): i32 {
  for (let i: u32 = 0; i < Merge.cursors.length; i++) {
    if (holds(Merge.cursors.at(i), address)) return i;
  }
  return -1;
}

function holds(cursor: Cursor, address: usize): bool {
  return cursor.buffer.holds(address) || cursor.key.bytes.holds(address) || cursor.staticBytes.holds(address);
}

/** Where those bytes lie in the file once it is decompressed. For a key or static row: where its partition does. */
export function positionAt(file: u32, address: usize): f64 {
  const cursor = Merge.cursors.at(file);
  return <f64>(cursor.buffer.holds(address) ? cursor.positionOf(address) : cursor.partitionStart);
}
