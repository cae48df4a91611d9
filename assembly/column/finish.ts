// Completes a batch: pads the columns with nulls, and converts the values that were stored as they came.
import { Target } from '../abi';
import { Builder } from './builder';

/** DuckDB's infinities are the extremes of its integers, but for the very lowest. */
const FINITE_MILLISECONDS: i64 = i64.MAX_VALUE / 1000;

export function finish(builder: Builder, count: u32): void {
  builder.pad(count);
  const data = builder.data;
  const end = data + count * builder.width;
  switch (builder.target) {
    case Target.BigEndian:
      reverseEach(data, end, builder.width);
      break;
    case Target.Date:
      reverseEach(data, end, 4);
      for (let at = data; at < end; at += 16) {
        v128.store(at, i32x4.max_s(v128.xor(v128.load(at), i32x4.splat(i32.MIN_VALUE)), i32x4.splat(-i32.MAX_VALUE)));
      }
      break;
    case Target.Timestamp:
      reverseEach(data, end, 8);
      for (let at = data; at < end; at += 8) {
        const milliseconds = load<i64>(at);
        if (<u64>(milliseconds + FINITE_MILLISECONDS - 1) < <u64>(2 * FINITE_MILLISECONDS - 1))
          store<i64>(at, milliseconds * 1000);
        else store<i64>(at, milliseconds < 0 ? -i64.MAX_VALUE : i64.MAX_VALUE);
      }
      break;
  }
  const childCount = builder.target === Target.List ? builder.elements : builder.childCount(count);
  for (let i: u32 = 0; i < builder.children.length; i++) finish(builder.children.at(i), childCount);
}

/** Reverses the bytes of each value. `width` is a power of two. */
export function reverseEach(start: usize, end: usize, width: u32): void {
  if (width === 1) return;
  const order = v128.xor(i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15), i8x16.splat(<i8>(width - 1)));
  for (let at = start; at < end; at += 16) v128.store(at, i8x16.swizzle(v128.load(at), order));
}

/** Empties a builder for the next batch. */
export function clear(builder: Builder): void {
  if (builder.hasNulls) memory.fill(builder.validity, 255, (builder.length + 7) >> 3);
  builder.hasNulls = false;
  builder.length = 0;
  builder.elements = 0;
  builder.heap.length = 0;
  for (let i: u32 = 0; i < builder.children.length; i++) clear(builder.children.at(i));
}
