// Scalars of any length as text.
import { Buffer, Bytes } from '../bytes';
import { damaged } from '../host';
import { Digits } from './digits';
import { readDuration } from './duration';
import { HEX, MAX_SPELLED, Spell } from './spell';

function renderUnsigned(out: Buffer, value: u64): void {
  out.length = Spell.unsigned(out.room(MAX_SPELLED), value, 1) - out.start;
}

export function renderInteger(out: Buffer, value: i64): void {
  out.length = Spell.integer(out.room(MAX_SPELLED), value, 1) - out.start;
}

export function renderHex(out: Buffer, value: usize, length: u32): void {
  const target = out.extend(length * 2);
  for (let i: u32 = 0; i < length; i += 8) {
    const bytes = v128.load(value + i);
    const nibbles = i8x16.shuffle(i8x16.shr_u(bytes, 4), bytes, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    v128.store(target + i * 2, i8x16.swizzle(v128.load(HEX), v128.and(nibbles, i8x16.splat(15))));
  }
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

/** As a CQL literal, such as `-14mo3d5ns`. */
export function renderDuration(out: Buffer, value: usize, length: u32): void {
  const fields = readDuration(value, length);
  if ((load<i64>(fields) | load<i64>(fields, 8) | load<i64>(fields, 16)) < 0) out.addByte(45);
  for (let i = 0; i < 3; i++) {
    renderUnsigned(out, abs(load<i64>(fields + i * 8)));
    out.addAscii(i === 0 ? 'mo' : i === 1 ? 'd' : 'ns');
  }
}
