// Any value as text: a scalar as CQL spells it, without quotes; a nested value as JSON.
import { Kind } from '../abi';
import { Buffer, Bytes } from '../bytes';
import { spell } from './number';
import { renderDuration, renderHex, renderInet, renderNumber } from './render-scalar';
import { MAX_SPELLED, Spell } from './spell';
import { Type } from './type';
import { isUtf8 } from './utf8';

const QUOTE: u32 = 34;
const BACKSLASH: u32 = 92;

export class Render {
  /** `render`, for a loop. */
  @inline static value(out: Buffer, type: Type, value: usize, length: u32): void {
    let end: usize = 0;
    if (type.kind === Kind.Text) {
      const at = out.room(length);
      if (!Bytes.copyText(at, value, length) || isUtf8(value, length)) end = at + length;
    } else if (length === type.size && length) end = Spell.scalar(out.room(MAX_SPELLED), type.kind, value, length);
    if (end) out.length = end - out.start;
    else renderOther(out, type, value, length);
  }
}

/** An empty value gives no text, unless it is a blob. */
export function render(out: Buffer, type: Type, value: usize, length: u32): void {
  Render.value(out, type, value, length);
}

function renderOther(out: Buffer, type: Type, value: usize, length: u32): void {
  if (!length && type.kind !== Kind.Blob) return;
  type.checkSize(value, length);
  switch (type.kind) {
    case Kind.Varint:
    case Kind.Decimal:
      renderNumber(out, spell(type, value, length));
      break;
    case Kind.Inet:
      renderInet(out, value, length);
      break;
    case Kind.Duration:
      renderDuration(out, value, length);
      break;
    case Kind.List:
    case Kind.Set:
    case Kind.Map:
    case Kind.Vector:
    case Kind.Tuple:
      renderParts(out, type, value, length);
      break;
    default:
      out.addAscii('0x');
      renderHex(out, value, length);
  }
}

/** Lists, sets, vectors and tuples are arrays; user types are objects; maps are arrays of pairs. */
function renderParts(out: Buffer, type: Type, value: usize, length: u32): void {
  const named = type.kind === Kind.Tuple && type.children.at(0).name !== 0;
  const parts = type.parts;
  parts.open(type, value, length);
  out.addAscii(named ? '{' : '[');
  for (let i: u32 = 0; i < parts.count; i++) {
    const part = type.part(i);
    parts.next(type);
    if (i) out.addAscii(', ');
    if (named) {
      renderQuoted(out, part.name, part.nameLength);
      out.addAscii(': ');
    }
    if (type.kind === Kind.Map && !(i & 1)) out.addAscii('[');
    renderJson(out, part, parts.value, parts.length);
    if (type.kind === Kind.Map && i & 1) out.addAscii(']');
  }
  parts.close();
  out.addAscii(named ? '}' : ']');
}

export function renderJson(out: Buffer, type: Type, value: usize, length: i32): void {
  const kind = type.kind;
  if (length < 0 || (!length && kind > Kind.Text)) out.addAscii('null');
  else if (kind === Kind.Text && isUtf8(value, length)) renderQuoted(out, value, length);
  else {
    const isNumber = kind === Kind.Integer || (kind >= Kind.Varint && kind <= Kind.Float);
    const bare = isNumber || kind === Kind.Boolean || (kind >= Kind.List && kind <= Kind.Tuple);
    if (!bare) out.addByte(QUOTE);
    render(out, type, value, length);
    if (!bare) out.addByte(QUOTE);
  }
}

function renderQuoted(out: Buffer, text: usize, length: u32): void {
  out.addByte(QUOTE);
  for (const end = text + length; text < end; text++) {
    const plain = countUnescaped(text, end - text);
    out.add(text, plain);
    text += plain;
    if (text === end) break;
    const byte = <u32>load<u8>(text);
    if (byte < 32) {
      out.addAscii('\\u00');
      renderHex(out, text, 1);
    } else {
      out.addByte(BACKSLASH);
      out.addByte(byte);
    }
  }
  out.addByte(QUOTE);
}

/** How many of the first bytes JSON takes as they are. */
function countUnescaped(text: usize, length: u32): u32 {
  for (let at: u32 = 0; at < length; at += 16) {
    const bytes = v128.load(text + at);
    const marks = v128.or(i8x16.eq(bytes, i8x16.splat(<i8>QUOTE)), i8x16.eq(bytes, i8x16.splat(<i8>BACKSLASH)));
    const escaped = i8x16.bitmask(v128.or(marks, i8x16.lt_u(bytes, i8x16.splat(32))));
    if (escaped) return min(at + ctz(escaped), length);
  }
  return length;
}
