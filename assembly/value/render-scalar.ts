// Scalars as text.
import { dtoa_buffered } from 'util/number';
import { Buffer, Bytes } from '../bytes';
import { damaged } from '../host';
import { Digits } from './digits';
import { readDuration } from './duration';

const HEX = memory.data<u8>([48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 97, 98, 99, 100, 101, 102]);
const UTF16 = memory.data(128, 2);
const DAY_MS: i64 = 86400000;
const EIGHT_PLACES: u32 = 100000000;
const ZEROS: u64 = 0x3030303030303030;

/** The digits of a number below 10^8, a byte each and the first in the lowest. Each step halves all the groups at once. */
class Eight {
  @inline static digits(value: u32): u64 {
    const fours = <u64>(value / 10000) | ((<u64>(value % 10000)) << 32);
    const hundreds = ((fours * 10486) >> 20) & 0x0000007f0000007f;
    const twos = hundreds | ((fours - hundreds * 100) << 16);
    const tens = ((twos * 103) >> 10) & 0x000f000f000f000f;
    return tens | ((twos - tens * 10) << 8);
  }

  /** Adds up to eight characters, with the digits of `value` laid over their zeros. */
  @inline static fillIn(out: Buffer, form: string, value: u32): void {
    const digits = Eight.digits(value) >> (64 - 8 * form.length);
    store<u64>(out.extend(form.length), Bytes.ascii(changetype<usize>(form)) | digits);
  }

  /** Adds at least `width` digits. */
  @inline static add(out: Buffer, value: u32, width: u32): void {
    const digits = Eight.digits(value);
    const count = max(8 - (<u32>ctz(digits) >> 3), width);
    store<u64>(out.extend(count), (digits | ZEROS) >> (64 - 8 * count));
  }
}

/** At least `width` digits. */
export function renderUnsigned(out: Buffer, value: u64, width: u32 = 1): void {
  if (value >= EIGHT_PLACES || width > 8) {
    renderUnsigned(out, value / EIGHT_PLACES, max(width, 9) - 8);
    value %= EIGHT_PLACES;
    width = 8;
  }
  Eight.add(out, <u32>value, width);
}

export function renderInteger(out: Buffer, value: i64, width: u32 = 1): void {
  if (value < 0) out.addByte(45);
  renderUnsigned(out, abs(value), width);
}

export function renderHex(out: Buffer, value: usize, length: u32): void {
  const target = out.extend(length * 2);
  for (let i: u32 = 0; i < length; i += 8) {
    const bytes = v128.load(value + i);
    const nibbles = i8x16.shuffle(i8x16.shr_u(bytes, 4), bytes, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    v128.store(target + i * 2, i8x16.swizzle(v128.load(HEX), v128.and(nibbles, i8x16.splat(15))));
  }
}

/** Exports write every UUID as text, so this takes three stores. */
export function renderUuid(out: Buffer, value: usize): void {
  const target = out.extend(36);
  const bytes = v128.load(value);
  const high = i8x16.swizzle(v128.load(HEX), i8x16.shr_u(bytes, 4));
  const low = i8x16.swizzle(v128.load(HEX), v128.and(bytes, i8x16.splat(15)));
  const first = i8x16.shuffle(high, low, 0, 16, 1, 17, 2, 18, 3, 19, 0, 4, 20, 5, 21, 0, 6, 22);
  const second = i8x16.shuffle(high, low, 7, 23, 0, 8, 24, 9, 25, 0, 10, 26, 11, 27, 12, 28, 13, 29);
  v128.store(target, i8x16.replace_lane(i8x16.replace_lane(first, 8, 45), 13, 45));
  v128.store(target, i8x16.replace_lane(i8x16.replace_lane(second, 2, 45), 7, 45), 16);
  v128.store32_lane(target, i8x16.shuffle(high, low, 14, 30, 15, 31, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), 0, 32);
}

export function renderFloat(out: Buffer, value: usize, length: u32): void {
  const isSingle = length === 4;
  const signed = isSingle ? <f64>reinterpret<f32>(Bytes.i32(value)) : reinterpret<f64>(Bytes.u64(value));
  const number = abs(signed);
  if (reinterpret<i64>(signed) < 0 && !isNaN(signed)) out.addByte(45);
  if (tryShortDecimal(out, number, isSingle)) return;
  const count = isSingle ? dtoa_buffered<f32>(UTF16, <f32>number) : dtoa_buffered<f64>(UTF16, number);
  Bytes.narrow(out.extend(count), UTF16, count);
}

/**
 * Spells what people type, such as 19.21, much faster than the general method. No two decimals of up to 15 digits (6 for
 * a float) read as the same number, so one that reads back is the shortest.
 */
function tryShortDecimal(out: Buffer, number: f64, isSingle: bool): bool {
  const limit = isSingle ? 1e6 : 1e15;
  if (!(number < limit) || (number < 1e-6 && number !== 0)) return false;
  let scale = <f64>EIGHT_PLACES;
  let unused: u32 = 1;
  for (; number * scale >= limit; unused *= 10) scale /= 10;
  const scaled = nearest(number * scale);
  if ((isSingle ? <f64>(<f32>(scaled / scale)) : scaled / scale) !== number) return false;
  const whole = floor(number);
  renderUnsigned(out, <i64>whole);
  const digits = Eight.digits(<i32>(scaled - whole * scale) * unused);
  const at = out.extend(9 - (<u32>clz(digits | 1) >> 3));
  store<u8>(at, 46);
  store<u64>(at, digits | ZEROS, 1);
  return true;
}

/** As Java's `BigDecimal.toString`. */
export function renderNumber(out: Buffer, digits: Digits): void {
  const count = max<i64>(digits.count, 1);
  const exponent = count - 1 - digits.scale;
  const plain = digits.scale >= 0 && exponent >= -6;
  const point = plain ? exponent + 1 : 1;
  if (digits.sign < 0) out.addByte(45);
  for (let i = min<i64>(point - 1, 0); i < count; i++) {
    if (i === point) out.addByte(46);
    out.addByte(48 + digits.digit(i));
  }
  if (plain) return;
  out.addAscii(exponent < 0 ? 'E' : 'E+');
  renderInteger(out, exponent);
}

/** As RFC 5952 has it. */
export function renderInet(out: Buffer, value: usize, length: u32): void {
  if (length === 16 && !load<u64>(value) && load<u32>(value, 8) === 0xffff0000) {
    out.addAscii('::ffff:');
    renderInet(out, value + 12, 4);
  } else if (length === 4) {
    for (let i = 0; i < 4; i++) {
      if (i) out.addByte(46);
      renderUnsigned(out, load<u8>(value + i));
    }
  } else if (length === 16) renderIpv6(out, value);
  else damaged(value, 'an inet value is neither 4 nor 16 bytes long');
}

function renderIpv6(out: Buffer, value: usize): void {
  let gapEnd = -1;
  let gap = 1;
  for (let i = 0, run = 0; i < 8; i++) {
    run = load<u16>(value + i * 2) ? 0 : run + 1;
    if (run > gap) {
      gap = run;
      gapEnd = i + 1;
    }
  }
  for (let i = 0; i < 8; i++) {
    if (i === gapEnd - gap) out.addAscii('::');
    if (i >= gapEnd - gap && i < gapEnd) continue;
    if (i && i !== gapEnd) out.addByte(58);
    const group = Bytes.u16(value + i * 2);
    for (let shift = (31 - <i32>clz(group | 1)) & ~3; shift >= 0; shift -= 4)
      out.addByte(load<u8>(HEX + ((group >> shift) & 15)));
  }
}

/** The proleptic Gregorian date, worked out in 400-year eras that start on 1 March. */
export function renderDate(out: Buffer, days: i64): void {
  const sinceYearZero = days + 719468;
  const era = floorDivide(sinceYearZero, 146097);
  const dayOfEra = <u32>(sinceYearZero - era * 146097);
  const yearOfEra = (dayOfEra - dayOfEra / 1460 + dayOfEra / 36524 - dayOfEra / 146096) / 365;
  const dayOfYear = dayOfEra - (365 * yearOfEra + yearOfEra / 4 - yearOfEra / 100);
  const sinceMarch = (5 * dayOfYear + 2) / 153;
  const month = ((sinceMarch + 2) % 12) + 1;
  const day = dayOfYear - (153 * sinceMarch + 2) / 5 + 1;
  renderInteger(out, era * 400 + yearOfEra + <i64>(sinceMarch >= 10), 4);
  Eight.fillIn(out, '-00-00', month * 1000 + day);
}

/** Minutes and seconds as the digits of `:00:00`. */
function pastTheHour(seconds: u32): u32 {
  return ((seconds / 60) % 60) * 1000 + (seconds % 60);
}

/** A stored time may lie outside the day. */
export function renderTime(out: Buffer, nanoseconds: i64): void {
  if (nanoseconds < 0) out.addByte(45);
  const seconds = <u64>abs(nanoseconds) / 1000000000;
  renderUnsigned(out, seconds / 3600, 2);
  Eight.fillIn(out, ':00:00.', pastTheHour(<u32>(seconds % 3600)) * 10);
  renderUnsigned(out, <u64>abs(nanoseconds) % 1000000000, 9);
}

export function renderTimestamp(out: Buffer, milliseconds: i64): void {
  const days = floorDivide(milliseconds, DAY_MS);
  const sinceMidnight = <u32>(milliseconds - days * DAY_MS);
  const seconds = sinceMidnight / 1000;
  renderDate(out, days);
  out.addByte(32);
  Eight.fillIn(out, '00:00:00', (seconds / 3600) * 1000000 + pastTheHour(seconds));
  Eight.fillIn(out, '.000Z', (sinceMidnight % 1000) * 10);
}

/** As a CQL literal, such as `-14mo3d5ns`. */
export function renderDuration(out: Buffer, value: usize, length: u32): void {
  const fields = readDuration(value, length);
  if ((load<i64>(fields) | load<i64>(fields, 8) | load<i64>(fields, 16)) < 0) out.addByte(45);
  for (let i = 0; i < 3; i++) {
    renderUnsigned(out, abs(load<i64>(fields + i * 8)));
    out.addAscii(i === 0 ? 'mo' : i === 1 ? 'd' : 'ns');
  }
}

function floorDivide(dividend: i64, divisor: i64): i64 {
  const quotient = dividend / divisor;
  return quotient - <i64>(quotient * divisor > dividend);
}
