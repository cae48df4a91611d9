// Raw memory. Every allocation ends in slack, so that loads and copies may run up to SLACK bytes past a value.

export const SLACK: u32 = 64;

/**
 * For each size of a vint: the shuffle that turns its bytes into a little-endian word, and the mask of its value's bits.
 * WASM has no byte swap, and a shuffle takes a third of the instructions that shifts do.
 */
const SHUFFLES = memory.data(10 * 16, 16);
const MASKS = memory.data(10 * 8, 8);
for (let size = 1; size <= 9; size++) {
  for (let i = 0; i < 16; i++) store<i8>(SHUFFLES + size * 16 + i, size - 1 - i);
  store<u64>(MASKS + size * 8, size === 9 ? u64.MAX_VALUE : ((<u64>1) << (size * 7)) - 1);
}

export function allocate(size: u32): usize {
  return heap.alloc(size + SLACK);
}

export class Bytes {
  @inline static u16(at: usize): u32 {
    return ((<u32>load<u8>(at)) << 8) | load<u8>(at, 1);
  }

  @inline static i32(at: usize): i32 {
    return bswap<i32>(load<i32>(at));
  }

  @inline static u64(at: usize): u64 {
    return i64x2.extract_lane(i8x16.swizzle(v128.load(at), v128.load(SHUFFLES + 8 * 16)), 0);
  }

  /** The first eight bytes of a value, left-aligned and padded with zeros. */
  @inline static prefix(at: usize, length: u32): u64 {
    const word = Bytes.u64(at);
    return length >= 8 ? word : word & ~(u64.MAX_VALUE >> (<u64>length * 8));
  }

  /** A two's-complement integer of one to eight bytes. */
  @inline static signed(at: usize, length: u32): i64 {
    return <i64>Bytes.u64(at) >> (64 - <i64>length * 8);
  }

  /** May write up to 16 bytes past the end. `memory.copy` is a call into the engine, which short values cannot afford. */
  @inline static copy(target: usize, source: usize, length: u32): void {
    v128.store(target, v128.load(source));
    if (length > 256) memory.copy(target, source, length);
    else for (let i: u32 = 16; i < length; i += 16) v128.store(target + i, v128.load(source + i));
  }

  /** As `copy`, but with no call. Gives 0 if the bytes are ASCII. */
  @inline static copyText(target: usize, source: usize, length: u32): i32 {
    let seen = v128.load(source);
    v128.store(target, seen);
    if (length <= 16) return i8x16.bitmask(seen) & ~(-1 << length);
    for (let at = <i32>length - 16; at > 0; at -= 16) {
      const bytes = v128.load(source + at);
      v128.store(target + at, bytes);
      seen = v128.or(seen, bytes);
    }
    return i8x16.bitmask(seen);
  }

  /** Eight characters of UTF-16 that are ASCII, the first in the lowest byte. */
  @inline static ascii(utf16: usize): u64 {
    return i64x2.extract_lane(i8x16.narrow_i16x8_u(v128.load(utf16), i16x8.splat(0)), 0);
  }

  @inline static narrow(target: usize, utf16: usize, count: u32): void {
    for (let i: u32 = 0; i < count; i += 8) store<u64>(target + i, Bytes.ascii(utf16 + i * 2));
  }

  /** Unsigned order, a shorter prefix first. */
  static compare(a: usize, aLength: u32, b: usize, bLength: u32): i32 {
    const at = Bytes.mismatch(a, b, min(aLength, bLength));
    return at < min(aLength, bLength) ? <i32>load<u8>(a + at) - <i32>load<u8>(b + at) : <i32>(aLength - bLength);
  }

  static compareSigned(a: usize, aLength: u32, b: usize, bLength: u32): i32 {
    const at = Bytes.mismatch(a, b, min(aLength, bLength));
    return at < min(aLength, bLength) ? <i32>load<i8>(a + at) - <i32>load<i8>(b + at) : <i32>(aLength - bLength);
  }

  /** The offset of the first difference; `length` or more if there is none. */
  @inline static mismatch(a: usize, b: usize, length: u32): u32 {
    let at: u32 = 0;
    let different: i32 = 0;
    while (at < length) {
      different = i8x16.bitmask(i8x16.ne(v128.load(a + at), v128.load(b + at)));
      if (different) break;
      at += 16;
    }
    return at + ctz(different);
  }

  @inline static order<T>(a: T, b: T): i32 {
    return <i32>(a > b) - <i32>(a < b);
  }
}

/** Cassandra's variable-length integer: the first byte's leading ones count the big-endian bytes that follow. */
export class Vint {
  @inline static size(at: usize): u32 {
    return clz(~((<u32>load<u8>(at)) << 24)) + 1;
  }

  @inline static value(at: usize, size: u32): u64 {
    return i64x2.extract_lane(i8x16.swizzle(v128.load(at), v128.load(size * 16, SHUFFLES)), 0) & load<u64>(size * 8, MASKS);
  }

  /** As `value`, for a length or count. Whatever passes 2^30 is damage, and comes back as 2^30 so that sums cannot wrap. */
  @inline static length(at: usize, size: u32): u32 {
    return <u32>min<u64>(Vint.value(at, size), 1 << 30);
  }

  @inline static zigzag(at: usize, size: u32): i64 {
    const value = Vint.value(at, size);
    return <i64>(value >> 1) ^ -(<i64>(value & 1));
  }
}

/** Growable bytes. Growth moves them. */
@unmanaged
export class Buffer {
  start: usize = allocate(0);
  length: u32 = 0;
  capacity: u32 = 0;

  /** Makes room for `size` more bytes, and gives their address. */
  @inline room(size: u32): usize {
    if (this.length + size > this.capacity) this.grow(this.length + size);
    return this.start + this.length;
  }

  /** Adds `size` unwritten bytes, and gives their address. */
  @inline extend(size: u32): usize {
    const at = this.room(size);
    this.length += size;
    return at;
  }

  @inline add(source: usize, length: u32): void {
    Bytes.copy(this.extend(length), source, length);
  }

  @inline set(source: usize, length: u32): void {
    this.length = 0;
    this.add(source, length);
  }

  @inline addByte(byte: u32): void {
    store<u8>(this.extend(1), byte);
  }

  addAscii(text: string): void {
    Bytes.narrow(this.extend(text.length), changetype<usize>(text), text.length);
  }

  @inline holds(address: usize): bool {
    return address - this.start < this.capacity + SLACK;
  }

  grow(needed: u32): void {
    this.capacity = max(needed, min<u32>(this.capacity * 2, 1000 << 20));
    const moved = allocate(this.capacity);
    memory.copy(moved, this.start, this.length);
    this.start = moved;
  }
}

/** A growable list of references. */
@unmanaged
export class List<T> {
  items: usize = 0;
  length: u32 = 0;
  capacity: u32 = 0;

  @inline at(index: u32): T {
    return load<T>(this.items + index * 4);
  }

  @inline push(item: T): void {
    this.reserve(this.length + 1);
    this.pushReserved(item);
  }

  @inline pushReserved(item: T): void {
    store<T>(this.items + this.length++ * 4, item);
  }

  /** `count` may be one more than there is room for. */
  @inline reserve(count: u32): void {
    if (count > this.capacity) this.grow();
  }

  grow(): void {
    this.capacity = this.capacity * 2 + 4;
    const moved = heap.alloc(this.capacity * 4);
    memory.copy(moved, this.items, this.length * 4);
    this.items = moved;
  }
}
