// Describes a finished batch to the host: a `Node` for each builder, parents first, in one of two layouts.
import { Node, Target } from '../abi';
import { Buffer } from '../bytes';
import { SIGN } from '../token/token';
import { Builder } from './builder';
import { reverseEach } from './finish';
import { writeStringEntries, writeWordEntries } from './string-entry';
import { onlyWord, Word, writeWordValidity } from './word';

function addNode(nodes: Buffer, builder: Builder, count: u32): usize {
  const node = nodes.extend(Node.Fields * 4);
  memory.fill(node, 0, Node.Fields * 4);
  store<u32>(node, count, Node.Count * 4);
  store<u32>(node, <u32>builder.hasNulls, Node.HasNulls * 4);
  return node;
}

function setBuffer(node: usize, field: Node, address: usize, length: u32): void {
  store<u32>(node + field * 4, address);
  store<u32>(node + field * 4, length, 4);
}

export function describeArrow(nodes: Buffer, builder: Builder): void {
  const count = builder.length;
  const node = addNode(nodes, builder, count);
  if (builder.hasNulls) setBuffer(node, Node.Validity, builder.validity, (count + 7) >> 3);
  if (builder.target === Target.Boolean) {
    for (let i: u32 = 0; i < count; i += 16) {
      store<u16>(builder.data + (i >> 3), i8x16.bitmask(i8x16.ne(v128.load(builder.data + i), i8x16.splat(0))));
    }
    setBuffer(node, Node.Data, builder.data, (count + 7) >> 3);
  } else setBuffer(node, Node.Data, builder.data, (count + <u32>builder.hasOffsets) * builder.width);
  setBuffer(node, Node.Heap, builder.heap.start, builder.heap.length);
  for (let i: u32 = 0; i < builder.children.length; i++) describeArrow(nodes, builder.children.at(i));
}

/**
 * Describes `count` values from `start` as DuckDB's vectors hold them, so that the one thread that feeds DuckDB has only
 * to copy. Each value may be described once, as some are rewritten in place.
 */
export function describeVectors(nodes: Buffer, builder: Builder, start: u32, count: u32, isColumn: bool): void {
  const node = addNode(nodes, builder, count);
  const data = builder.data + start * builder.width;
  const validityBytes = ((count + 63) >> 6) * 8;
  const isWord = builder.target === Target.Word;
  const validity = builder.scratch.room(validityBytes + (builder.hasOffsets || isWord ? count * 20 : 0));
  const entries = validity + validityBytes;
  const long = entries + count * 16;
  let childStart = builder.childCount(start);
  let childCount = builder.childCount(count);

  if (isWord) {
    const only = onlyWord(data, count);
    if (only) {
      setConstant(node, only);
      return;
    }
    writeWordValidity(validity, data, count);
  } else if (builder.hasNulls) {
    for (let i: u32 = 0; i < validityBytes; i += 4) {
      store<u32>(validity + i, <u32>(load<u64>(builder.validity + (start >> 3) + i) >> (start & 7)));
    }
  }
  const valid = isWord || builder.hasNulls ? countBits(validity, count) : count;
  if (!valid && isColumn && builder.target < Target.List) {
    setConstant(node, Word.none);
    return;
  }
  if (valid < count) setBuffer(node, Node.Validity, validity, validityBytes);

  if (isWord) {
    const end = writeWordEntries(entries, data, count, builder.heap, long);
    setStrings(node, entries, count, end, builder.heap.start, builder.heap.length);
  } else if (!builder.hasOffsets) setBuffer(node, Node.Data, data, count * convertFixed(builder, data, count));
  else {
    childStart = load<u32>(data);
    childCount = load<u32>(data + count * 4) - childStart;
    if (builder.target === Target.List) {
      writeListEntries(entries, data, count);
      setBuffer(node, Node.Data, entries, count * 16);
    } else {
      const end = writeStringEntries(entries, data, count, builder.heap.start, valid < count / 2 ? validity : 0, long);
      setStrings(node, entries, count, end, builder.heap.start + childStart, childCount);
    }
  }
  for (let i: u32 = 0; i < builder.children.length; i++) {
    describeVectors(nodes, builder.children.at(i), childStart, childCount, false);
  }
}

function setConstant(node: usize, word: Word): void {
  store<u32>(node, 1, Node.Constant * 4);
  store<u32>(node, <u32>(word === Word.none), Node.HasNulls * 4);
  if (word !== Word.none) setBuffer(node, Node.Heap, word.text.start, word.text.length);
}

/** The list of long strings follows the entries, up to `end`. */
function setStrings(node: usize, entries: usize, count: u32, end: usize, heap: usize, heapBytes: u32): void {
  const long = entries + count * 16;
  setBuffer(node, Node.Data, entries, count * 16);
  setBuffer(node, Node.Long, long, end - long);
  if (end > long) setBuffer(node, Node.Heap, heap, heapBytes);
}

function countBits(bits: usize, count: u32): u32 {
  let set: u64 = 0;
  for (; count >= 64; count -= 64, bits += 8) set += popcnt(load<u64>(bits));
  return <u32>(set + popcnt(load<u64>(bits) & (((<u64>1) << count) - 1)));
}

/** Gives the width that the values then have. */
function convertFixed(builder: Builder, data: usize, count: u32): u32 {
  const precision = builder.decimal.precision;
  if (builder.target === Target.Boolean) {
    for (let i: u32 = 0; i < count; i += 16) v128.store(data + i, i8x16.min_u(v128.load(data + i), i8x16.splat(1)));
  } else if (builder.target === Target.Uuid) {
    // A 128-bit integer with its sign flipped.
    reverseEach(data, data + count * 16, 16);
    for (let i: u32 = 0; i < count; i++) store<u64>(data + i * 16, load<u64>(data + i * 16, 8) ^ SIGN, 8);
  } else if (builder.target === Target.Decimal && precision && precision <= 18) {
    const width: u32 = precision <= 4 ? 2 : precision <= 9 ? 4 : 8;
    for (let i: u32 = 0; i < count; i++) store<u64>(data + i * width, load<u64>(data + i * 16));
    return width;
  }
  return builder.width;
}

/** u64 offset, u64 length. */
function writeListEntries(entries: usize, offsets: usize, count: u32): void {
  const base = load<u32>(offsets);
  for (let i: u32 = 0; i < count; i++, entries += 16, offsets += 4) {
    store<u64>(entries, load<u32>(offsets) - base);
    store<u64>(entries, load<u32>(offsets, 4) - load<u32>(offsets), 8);
  }
}
