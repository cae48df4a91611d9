// Column builders, in Arrow's layout. Values are written at rising indexes, and an index that is passed over is null,
// so a null or absent cell costs nothing until the next value or the end of the batch.
import { Kind, Problem, Target } from '../abi';
import { allocate, Buffer, Bytes, List } from '../bytes';
import { badValue, damaged } from '../host';
import { readDuration } from '../value/duration';
import { DecimalFormat, toDouble } from '../value/number';
import { render } from '../value/render';
import { Type } from '../value/type';
import { isUtf8 } from '../value/utf8';

/** The batch being built. */
export class Batch {
  static rows: u32 = 0;
  static maxRows: u32 = 0;
  /** A rough count of the bytes in strings and lists. */
  static bytes: u32 = 0;
  static maxBytes: u32 = 0;

  @inline static get full(): bool {
    return (<i32>(Batch.rows >= Batch.maxRows) | <i32>(Batch.bytes >= Batch.maxBytes)) !== 0;
  }
}

const NANOSECONDS_A_DAY: u64 = 86400000000000;

@unmanaged
export class Builder {
  /** One more than the last index written. */
  length: u32 = 0;
  /** The length of a value that is stored as it comes, or -1 if none is. */
  verbatim: i32 = -1;
  /** Values, or for strings and lists the offsets: entry i + 1 is where value i ends. */
  data: usize = allocate(0);
  target: Target = Target.Native;
  /** Whether it takes text or blobs as they come, and for text a mask that flags any byte outside ASCII. */
  isString: bool = false;
  suspectBits: i32 = 0;
  /** The bytes of an entry in `data`. */
  width: u32 = 0;
  heap: Buffer = new Buffer();
  /** A bit for each value, set unless it is null. */
  validity: usize = allocate(0);
  hasNulls: bool = false;
  capacity: u32 = 0;
  /** A map has one child, a struct of key and value. */
  children: List<Builder> = new List<Builder>();
  /** How many elements a list's values have in all. */
  elements: u32 = 0;
  /** What each of them adds to the batch, apart from its strings. */
  elementBytes: u32 = 0;
  type: Type = changetype<Type>(0);
  decimal: DecimalFormat = new DecimalFormat();
  /** The output column that this belongs to, for messages. */
  column: u32 = 0;
  /** Holds what a layout has to rewrite. */
  scratch: Buffer = new Buffer();

  @inline get hasOffsets(): bool {
    return this.target >= Target.Blob && this.target <= Target.List;
  }

  /** How many values each child has, given `count` of this builder's. */
  @inline childCount(count: u32): u32 {
    return this.target === Target.Vector ? count * this.type.dimension : count;
  }

  @inline reserve(count: u32): void {
    if (count > this.capacity) this.grow(max(count, this.capacity * 2));
  }

  grow(capacity: u32): void {
    const data = allocate(<u32>min<u64>(<u64>capacity * this.width, 1 << 30));
    memory.copy(data, this.data, this.length * this.width + 4);
    if (this.hasOffsets) store<u32>(data, 0);
    const validity = allocate((capacity >> 3) + 1);
    memory.fill(validity, 255, (capacity >> 3) + 1);
    memory.copy(validity, this.validity, (this.length + 7) >> 3);
    this.data = data;
    this.validity = validity;
    this.capacity = capacity;
    if (this.target <= Target.List) return;
    for (let i: u32 = 0; i < this.children.length; i++) this.children.at(i).grow(this.childCount(capacity));
  }

  /** Makes `index` the last value, and what was passed over null. */
  @inline open(index: u32): void {
    if (this.length !== index) this.pad(index);
    this.length = index + 1;
  }

  pad(end: u32): void {
    let at = this.length;
    if (at >= end) return;
    if (this.hasOffsets) {
      const offset = i32x4.splat(load<u32>(this.data + at * 4));
      for (let i = at; i < end; i += 4) v128.store(this.data + i * 4, offset, 4);
    }
    while (at < end) {
      const bits = min<u32>(end - at, 56);
      const word = this.validity + (at >> 3);
      store<u64>(word, load<u64>(word) & ~((((<u64>1) << bits) - 1) << (at & 7)));
      at += bits;
    }
    this.hasNulls = true;
    this.length = end;
  }

  /** Writes a serialized value. A negative length is null. */
  @inline put(index: u32, value: usize, length: i32): void {
    if (length >= 0 && !this.tryPut(index, value, length)) this.putOther(index, value, length);
  }

  /** `put`, for callers that cannot or need not inline it. */
  putValue(index: u32, value: usize, length: i32): void {
    if (length >= 0 && !this.tryPut(index, value, length)) this.putOther(index, value, length);
  }

  /** Writes a value if that takes no more than a copy, and gives whether it did. It makes no call. */
  @inline tryPut(index: u32, value: usize, length: u32): bool {
    if (this.length !== index) return false;
    if (length === this.verbatim) v128.store(this.data + index * length, v128.load(value));
    else {
      const heap = this.heap;
      if (!this.isString || heap.length + length > heap.capacity) return false;
      if (Bytes.copyText(heap.start + heap.length, value, length) & this.suspectBits) return false;
      this.keepString(index, length);
    }
    this.length = index + 1;
    return true;
  }

  /** Writes `count` values from `index` on. `entries` has an address and a length for each. */
  putMany(index: u32, entries: usize, count: u32): void {
    const end = entries + count * 8;
    const width = this.verbatim;
    while (entries < end) {
      if (width > 0 && this.length === index) {
        let target = this.data + index * width;
        for (; entries < end && load<i32>(entries, 4) === width; entries += 8, target += width, index++) {
          v128.store(target, v128.load(load<u32>(entries)));
        }
        this.length = index;
      } else {
        const taken = this.tryPutMany(index, entries, end);
        index += taken;
        entries += taken * 8;
      }
      if (entries < end) this.putValue(index++, load<u32>(entries), load<i32>(entries, 4));
      entries += 8;
    }
  }

  private tryPutMany(index: u32, entries: usize, end: usize): u32 {
    let taken: u32 = 0;
    for (; entries < end && load<i32>(entries, 4) >= 0; entries += 8, taken++) {
      if (!this.tryPut(index + taken, load<u32>(entries), load<u32>(entries, 4))) break;
    }
    return taken;
  }

  @inline private keepString(index: u32, length: u32): void {
    const end = this.heap.length + length;
    this.heap.length = end;
    store<u32>(this.data + index * 4, end, 4);
    Batch.bytes += length;
  }

  @inline putNumber(index: u32, value: i64): void {
    this.open(index);
    store<i64>(this.data + index * this.width, value);
  }

  /** Writes the value that each of `lanes` has from `start` up to `end`. */
  @inline fill(lanes: v128, start: u32, end: u32, width: u32): void {
    if (this.length !== start) this.pad(start);
    let at = this.data + start * width;
    const stop = this.data + end * width;
    do {
      v128.store(at, lanes);
      v128.store(at, lanes, 16);
      at += 32;
    } while (at < stop);
    this.length = end;
  }

  /** Writes 32-bit values from `index` on, which is the next. They lie `stride` apart, from `at` up to `end`. */
  @inline gather(index: u32, at: usize, end: usize, stride: u32): void {
    const data = this.data;
    for (; at < end; at += stride) store<u32>(data + index++ * 4, load<u32>(at));
    this.length = index;
  }

  /** For a caller that writes each index itself. */
  @inline setNull(index: u32): void {
    store<u8>(this.validity + (index >> 3), <u32>load<u8>(this.validity + (index >> 3)) & ~(1 << (index & 7)));
    this.hasNulls = true;
  }

  /** Makes what was added to `heap` since the last value the string at `index`. */
  closeString(index: u32): void {
    this.open(index);
    Batch.bytes += this.heap.length - load<u32>(this.data + index * 4);
    store<u32>(this.data + index * 4, this.heap.length, 4);
  }

  /** Adds an element to the list at `index`, and gives the element's index in the child. */
  @inline addElement(index: u32): u32 {
    if (this.length <= index) this.open(index);
    const element = this.elements++;
    this.children.at(0).reserve(element + 1);
    store<u32>(this.data + index * 4, element + 1, 4);
    Batch.bytes += this.elementBytes;
    return element;
  }

  /** Writes one cell of a multi-cell column. Cells come in the order of their paths. */
  putCell(index: u32, path: usize, pathLength: u32, value: usize, length: i32): void {
    const kind = this.type.kind;
    if (kind === Kind.Tuple) {
      const field = this.children.at(this.type.fieldIndex(path, pathLength));
      if (field.length > index) damaged(path, "a user type's field is stored twice");
      if (this.length <= index) this.open(index);
      field.putValue(index, value, length);
      return;
    }
    const element = this.addElement(index);
    let child = this.children.at(0);
    if (kind === Kind.Map) {
      child.open(element);
      const keys = child.children.at(0);
      if (!keys.tryPut(element, path, pathLength)) keys.putOther(element, path, pathLength);
      if (keys.length <= element) this.refuse(Problem.EmptyMapKey, path, 0);
      child = child.children.at(1);
    }
    if (kind === Kind.Set) {
      value = path;
      length = pathLength;
    }
    if (length >= 0 && !child.tryPut(element, value, length)) child.putOther(element, value, length);
  }

  /** Repeats the last value, which is not nested, up to `end`. */
  repeat(end: u32): void {
    let index = this.length;
    if (this.hasOffsets) {
      const start = load<u32>(this.data + index * 4 - 4);
      const length = this.heap.length - start;
      let target = this.heap.extend(<u32>min<u64>(<u64>length * (end - index), 1 << 30));
      for (; index < end; index++, target += length) {
        Bytes.copy(target, this.heap.start + start, length);
        store<u32>(this.data + index * 4, target + length - this.heap.start, 4);
      }
      this.length = end;
    } else this.fillFrom(this.data + (index - 1) * this.width, index, end);
  }

  /** Writes copies of a fixed-width entry from `start` up to `end`. */
  @inline fillFrom(entry: usize, start: u32, end: u32): void {
    const order = v128.and(i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), i8x16.splat(<i8>(this.width - 1)));
    this.fill(i8x16.swizzle(v128.load(entry), order), start, end, this.width);
  }

  private putOther(index: u32, value: usize, length: i32): void {
    if (length === this.verbatim || this.isString) {
      if (this.length !== index) this.pad(index);
      this.heap.room(length);
      if (this.tryPut(index, value, length)) return;
      // The text has been copied, and is not ASCII.
      if (!isUtf8(value, length)) this.refuse(Problem.InvalidText, value, length);
      this.keepString(index, length);
      this.length = index + 1;
      return;
    }
    const type = this.type;
    if (!length && !(this.target === Target.Rendered && type.kind === Kind.Blob)) return;
    type.checkSize(value, length);
    switch (this.target) {
      case Target.Time:
        if (Bytes.u64(value) >= NANOSECONDS_A_DAY) this.refuse(Problem.TimeOutOfRange, value, length);
        this.putNumber(index, Bytes.u64(value));
        break;
      case Target.Decimal:
        this.open(index);
        if (!this.decimal.convert(type, value, length, this.data + index * this.width)) {
          this.refuse(Problem.DoesNotFit, value, length);
        }
        break;
      case Target.Double: {
        const number = toDouble(type, value, length);
        if (!isFinite(number)) this.refuse(Problem.DoesNotFit, value, length);
        this.putNumber(index, reinterpret<i64>(number));
        break;
      }
      case Target.Rendered:
        render(this.heap, type, value, length);
        this.closeString(index);
        break;
      case Target.Duration: {
        const fields = readDuration(value, length);
        this.open(index);
        for (let i = 0; i < 3; i++) this.children.at(i).putNumber(index, load<i64>(fields + i * 8));
        break;
      }
      default:
        this.putParts(index, value, length);
    }
  }

  private putParts(index: u32, value: usize, length: u32): void {
    const type = this.type;
    const parts = type.parts;
    const first = this.children.at(0);
    this.open(index);
    if (this.target === Target.Vector && first.verbatim > 0 && length === first.verbatim * type.dimension) {
      if (first.type.unprefixedLength > 0) {
        first.pad(index * type.dimension);
        Bytes.copy(first.data + index * length, value, length);
        first.length += type.dimension;
        return;
      }
    }
    parts.open(type, value, length);
    if (this.target === Target.List) store<u32>(this.data + index * 4, this.elements, 4);
    for (let i: u32 = 0; i < parts.count; i++) {
      parts.next(type);
      if (this.target === Target.Struct) this.children.at(i).putValue(index, parts.value, parts.length);
      else if (this.target === Target.Vector) first.putValue(index * parts.count + i, parts.value, parts.length);
      else {
        const key = parts.value;
        const keyLength = parts.length;
        if (type.kind === Kind.Map) {
          parts.next(type);
          i++;
        }
        if (keyLength < 0 && type.kind !== Kind.List) damaged(key, 'a set or map has a null key');
        this.putCell(index, key, keyLength, parts.value, parts.length);
      }
    }
    parts.close();
  }

  refuse(problem: Problem, value: usize, length: u32): void {
    const text = new Buffer();
    render(text, this.type, value, length);
    badValue(this.column, problem, value, text.start, text.length);
  }
}
