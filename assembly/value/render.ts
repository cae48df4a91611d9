// Any value as text: a scalar as CQL spells it, without quotes; a nested value as JSON.
import { Kind } from '../abi';
import { Buffer, Bytes } from '../bytes';
import { spell } from './number';
import {
  renderDate,
  renderDuration,
  renderFloat,
  renderHex,
  renderInet,
  renderInteger,
  renderNumber,
  renderTime,
  renderTimestamp,
  renderUuid,
} from './render-scalar';
import { Type } from './type';
import { isUtf8 } from './utf8';

const QUOTE: u32 = 34;

/** An empty value gives no text, unless it is a blob. */
export function render(out: Buffer, type: Type, value: usize, length: u32): void {
  if (!length && type.kind !== Kind.Blob) return;
  type.checkSize(value, length);
  switch (type.kind) {
    case Kind.Boolean:
      out.addAscii(load<u8>(value) ? 'true' : 'false');
      break;
    case Kind.Integer:
      renderInteger(out, Bytes.signed(value, length));
      break;
    case Kind.Varint:
    case Kind.Decimal:
      renderNumber(out, spell(type, value, length));
      break;
    case Kind.Float:
      renderFloat(out, value, length);
      break;
    case Kind.Inet:
      renderInet(out, value, length);
      break;
    case Kind.Uuid:
    case Kind.TimeUuid:
      renderUuid(out, value);
      break;
    case Kind.Date:
      renderDate(out, Bytes.i32(value) ^ i32.MIN_VALUE);
      break;
    case Kind.Time:
      renderTime(out, Bytes.u64(value));
      break;
    case Kind.Timestamp:
    case Kind.LegacyTimestamp:
      renderTimestamp(out, Bytes.u64(value));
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
      if (type.kind === Kind.Text && (!Bytes.copyText(out.room(length), value, length) || isUtf8(value, length)))
        out.length += length;
      else {
        out.addAscii('0x');
        renderHex(out, value, length);
      }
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
    const byte = <u32>load<u8>(text);
    if (byte < 32) {
      out.addAscii('\\u00');
      renderHex(out, text, 1);
    } else {
      if (byte === QUOTE || byte === 92) out.addByte(92);
      out.addByte(byte);
    }
  }
  out.addByte(QUOTE);
}
