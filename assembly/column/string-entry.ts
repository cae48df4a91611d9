// DuckDB's 16-byte entry for a string: u32 length, then the bytes padded with zeros, or four of them and a pointer.
// Here that pointer is a u64 offset into a heap. The host corrects it, and so gets a list of the long strings' indexes.
import { Buffer } from '../bytes';
import { Word } from './word';

/** The longest string that an entry holds inside. */
const INLINE: u32 = 12;
/** Sixteen set bytes, then sixteen clear ones: a load from inside keeps a value's first bytes. */
const KEEP = memory.data<i64>([-1, -1, 0, 0]);

let vectors: u32 = 0;

class Entry {
  /** A long string then needs `point`. */
  @inline static write(entry: usize, text: usize, length: u32): void {
    v128.store(entry, v128.and(v128.load(text - 4), v128.load(KEEP + 12 - min(length, INLINE))));
    store<u32>(entry, length);
  }

  @inline static point(entry: usize, offset: u32): void {
    store<u64>(entry, offset, 8);
  }

  @inline static writeAt(index: u32, entries: usize, offsets: usize, heap: usize): void {
    const start = load<u32>(offsets + index * 4);
    Entry.write(entries + index * 16, heap + start, load<u32>(offsets + index * 4, 4) - start);
  }
}

/**
 * Writes the entries of `count` strings, with offsets from the first, and lists the long ones at `long`. A null's entry is
 * zero. `validity` is 0 if few are null. Gives the end of the list.
 */
export function writeStringEntries(entries: usize, offsets: usize, count: u32, heap: usize, validity: usize, long: usize): usize {
  if (!validity) for (let i: u32 = 0; i < count; i++) Entry.writeAt(i, entries, offsets, heap);
  else {
    memory.fill(entries, 0, count * 16);
    for (let first: u32 = 0; first < count; first += 64) {
      for (let valid = load<u64>(validity + (first >> 3)); valid; valid &= valid - 1) {
        const i = first + <u32>ctz(valid);
        if (i < count) Entry.writeAt(i, entries, offsets, heap);
      }
    }
  }
  return pointLongStrings(entries, offsets, count, long);
}

function pointLongStrings(entries: usize, offsets: usize, count: u32, long: usize): usize {
  const base = load<u32>(offsets);
  for (let first: u32 = 0; first < count; first += 32) {
    const left = min<u32>(count - first, 32);
    let bits: u32 = 0;
    for (let i: u32 = 0, at = offsets + first * 4; i < left; i += 4, at += 16) {
      bits |= i32x4.bitmask(i32x4.gt_s(i32x4.sub(v128.load(at, 4), v128.load(at)), i32x4.splat(INLINE))) << i;
    }
    for (bits &= u32.MAX_VALUE >> (32 - left); bits; bits &= bits - 1, long += 4) {
      const index = first + ctz(bits);
      Entry.point(entries + index * 16, load<u32>(offsets + index * 4) - base);
      store<u32>(long, index);
    }
  }
  return long;
}

/** The same for references to words. It fills `heap` with one copy of each long word. */
export function writeWordEntries(entries: usize, words: usize, count: u32, heap: Buffer, long: usize): usize {
  const vector = ++vectors;
  heap.length = 0;
  for (let i = copyKnown(entries, words, 0, count, vector); i < count; i = copyKnown(entries, words, i, count, vector)) {
    const word = load<Word>(words + i * 4);
    const text = word.text;
    const entry = changetype<usize>(word) + offsetof<Word>('entry');
    Entry.write(entry, text.start, text.length);
    word.vector = vector;
    if (text.length <= INLINE) continue;
    Entry.point(entry, heap.length);
    heap.add(text.start, text.length);
  }
  for (let i: u32 = 0; heap.length && i < count; i++) {
    store<u32>(long, i);
    long += 4 * <u32>(load<u32>(entries + i * 16) > INLINE);
  }
  return long;
}

/** Copies entries from `index` on, and gives the index of the first word that has none for this vector. */
function copyKnown(entries: usize, words: usize, index: u32, count: u32, vector: u32): u32 {
  for (; index < count; index++) {
    const word = load<Word>(words + index * 4);
    if (word.vector !== vector) break;
    v128.store(entries + index * 16, word.entry);
  }
  return index;
}
