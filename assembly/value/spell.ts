// Scalars of a fixed size as text. Each function writes at an address that has room for `MAX_SPELLED` bytes, and gives
// where its text ends.
import { dtoa_buffered } from 'util/number';
import { Kind } from '../abi';
import { Bytes } from '../bytes';

export const MAX_SPELLED: u32 = 48;
export const HEX = memory.data<u8>([48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 97, 98, 99, 100, 101, 102]);

const UTF16 = memory.data(128, 2);
const DAY_MS: i64 = 86400000;
const EIGHT_PLACES: u32 = 100000000;
const ZEROS: u64 = 0x3030303030303030;
const MINUS: u32 = 45;
/** From here on, doubles are whole numbers. So adding it rounds, and leaves the integer in the low bits. */
const WHOLE: f64 = 4503599627370496;

/** Digits in a word: a byte each, and the first in the lowest. Each step halves all the groups at once. */
class Places {
  @inline static eight(value: u32): u64 {
    return Places.ofFours(<u64>(value / 10000) | ((<u64>(value % 10000)) << 32));
  }

  @inline static ofFours(fours: u64): u64 {
    const hundreds = ((fours * 10486) >> 20) & 0x0000007f0000007f;
    const twos = hundreds | ((fours - hundreds * 100) << 16);
    const tens = ((twos * 103) >> 10) & 0x000f000f000f000f;
    return tens | ((twos - tens * 10) << 8);
  }
}

export class Spell {
  /** Gives 0 for any other kind. The value must have its type's size. */
  @inline static scalar(at: usize, kind: Kind, value: usize, length: u32): usize {
    if (kind === Kind.Integer) return Spell.integer(at, Bytes.signed(value, length), 1);
    if (kind === Kind.Float) return Spell.float(at, value, length === 4);
    if (kind === Kind.Boolean) return load<u8>(value) ? Spell.form(at, 'true', 0) : Spell.form(at, 'false', 0);
    if (kind === Kind.Timestamp || kind === Kind.LegacyTimestamp) return timestamp(at, Bytes.u64(value));
    if (kind === Kind.Uuid || kind === Kind.TimeUuid) return uuid(at, value);
    if (kind === Kind.Date) return date(at, Bytes.i32(value) ^ i32.MIN_VALUE);
    return kind === Kind.Time ? time(at, Bytes.u64(value)) : 0;
  }

  /** At least `width` digits, of which there are at most 8. */
  @inline static unsigned(at: usize, value: u64, width: u32): usize {
    return value < EIGHT_PLACES ? Spell.short(at, value, width) : long(at, value);
  }

  @inline static short(at: usize, value: u64, width: u32): usize {
    const digits = value < 10000 ? Places.ofFours(value << 32) : Places.eight(<u32>value);
    const count = max(8 - (<u32>ctz(digits) >> 3), width);
    store<u64>(at, (digits | ZEROS) >> (64 - 8 * count));
    return at + count;
  }

  @inline static integer(at: usize, value: i64, width: u32): usize {
    return Spell.unsigned(Spell.sign(at, value), abs(value), width);
  }

  @inline static sign(at: usize, value: i64): usize {
    store<u8>(at, MINUS);
    return at + <u32>(value >>> 63);
  }

  /** Inlined and unsigned, so that V8 multiplies instead. */
  @inline static floorDivide(dividend: i64, divisor: u64): i64 {
    const sign = dividend >> 63;
    return (<u64>(dividend ^ sign) / divisor) ^ sign;
  }

  /** Up to eight characters, with the digits of `value` laid over their zeros. */
  @inline static form(at: usize, form: string, value: u32): usize {
    store<u64>(at, Bytes.ascii(changetype<usize>(form)) | (Places.eight(value) >> (64 - 8 * form.length)));
    return at + form.length;
  }

  /**
   * What people type, such as 19.21, takes a short cut. No two decimals of up to 15 digits (6 for a float) read as the
   * same number, so one that reads back is the shortest.
   */
  @inline static float(at: usize, value: usize, isSingle: bool): usize {
    const signed = isSingle ? <f64>reinterpret<f32>(Bytes.i32(value)) : reinterpret<f64>(Bytes.u64(value));
    const number = abs(signed);
    const limit = isSingle ? 1e6 : 1e15;
    if (!(number < limit) || (number < 1e-6 && number !== 0)) return anyFloat(at, signed, isSingle);
    let scale = <f64>EIGHT_PLACES;
    let unused: u32 = 1;
    for (; number * scale >= limit; unused *= 10) scale /= 10;
    const scaled = nearest(number * scale);
    if ((isSingle ? <f64>(<f32>(scaled / scale)) : scaled / scale) !== number) return anyFloat(at, signed, isSingle);
    const whole = floor(number);
    const digits = Places.eight(<u32>reinterpret<u64>(scaled - whole * scale + WHOLE) * unused);
    const point = Spell.unsigned(Spell.sign(at, reinterpret<i64>(signed)), (reinterpret<u64>(whole + WHOLE) << 12) >> 12, 1);
    store<u8>(point, 46);
    store<u64>(point, digits | ZEROS, 1);
    return point + 9 - (<u32>clz(digits | 1) >> 3);
  }
}

function long(at: usize, value: u64): usize {
  const first = value / EIGHT_PLACES;
  at = first < EIGHT_PLACES ? Spell.short(at, first, 1) : long(at, first);
  return Spell.form(at, '00000000', <u32>(value % EIGHT_PLACES));
}

function anyFloat(at: usize, number: f64, isSingle: bool): usize {
  const count = isSingle ? dtoa_buffered<f32>(UTF16, <f32>number) : dtoa_buffered<f64>(UTF16, number);
  Bytes.narrow(at, UTF16, count);
  return at + count;
}

/** Exports write every UUID as text, so this takes three stores. */
function uuid(at: usize, value: usize): usize {
  const bytes = v128.load(value);
  const high = i8x16.swizzle(v128.load(HEX), i8x16.shr_u(bytes, 4));
  const low = i8x16.swizzle(v128.load(HEX), v128.and(bytes, i8x16.splat(15)));
  const first = i8x16.shuffle(high, low, 0, 16, 1, 17, 2, 18, 3, 19, 0, 4, 20, 5, 21, 0, 6, 22);
  const second = i8x16.shuffle(high, low, 7, 23, 0, 8, 24, 9, 25, 0, 10, 26, 11, 27, 12, 28, 13, 29);
  v128.store(at, i8x16.replace_lane(i8x16.replace_lane(first, 8, 45), 13, 45));
  v128.store(at, i8x16.replace_lane(i8x16.replace_lane(second, 2, 45), 7, 45), 16);
  v128.store32_lane(at, i8x16.shuffle(high, low, 14, 30, 15, 31, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), 0, 32);
  return at + 36;
}

/** The proleptic Gregorian date, worked out in 400-year eras that start on 1 March. */
function date(at: usize, days: i64): usize {
  const sinceYearZero = days + 719468;
  const era = Spell.floorDivide(sinceYearZero, 146097);
  const dayOfEra = <u32>(sinceYearZero - era * 146097);
  const yearOfEra = (dayOfEra - dayOfEra / 1460 + dayOfEra / 36524 - dayOfEra / 146096) / 365;
  const dayOfYear = dayOfEra - (365 * yearOfEra + yearOfEra / 4 - yearOfEra / 100);
  const sinceMarch = (5 * dayOfYear + 2) / 153;
  const month = ((sinceMarch + 2) % 12) + 1;
  const day = dayOfYear - (153 * sinceMarch + 2) / 5 + 1;
  return Spell.form(Spell.integer(at, era * 400 + yearOfEra + <i64>(sinceMarch >= 10), 4), '-00-00', month * 1000 + day);
}

/** Minutes and seconds as the digits of `00:00`. */
function pastTheHour(seconds: u32): u32 {
  return ((seconds / 60) % 60) * 1000 + (seconds % 60);
}

/** A stored time may lie outside the day. */
function time(at: usize, nanoseconds: i64): usize {
  const seconds = <u64>abs(nanoseconds) / 1000000000;
  const fraction = <u32>(<u64>abs(nanoseconds) % 1000000000);
  at = Spell.unsigned(Spell.sign(at, nanoseconds), seconds / 3600, 2);
  at = Spell.form(at, ':00:00.0', pastTheHour(<u32>(seconds % 3600)) * 100 + fraction / EIGHT_PLACES);
  return Spell.form(at, '00000000', fraction % EIGHT_PLACES);
}

function timestamp(at: usize, milliseconds: i64): usize {
  const days = Spell.floorDivide(milliseconds, DAY_MS);
  const sinceMidnight = <u32>(milliseconds - days * DAY_MS);
  const seconds = sinceMidnight / 1000;
  at = date(at, days);
  store<u8>(at, 32);
  at = Spell.form(at + 1, '00:00:00', (seconds / 3600) * 1000000 + pastTheHour(seconds));
  return Spell.form(at, '.000Z', (sinceMidnight % 1000) * 10);
}
