import { Kind } from '../abi';
import { Bytes, List, Vint } from '../bytes';
import { damaged } from '../host';

/** A CQL type. Its children are a collection's element, a map's key and value, or a tuple's fields. */
@unmanaged
export class Type {
  kind: Kind = Kind.Blob;
  descending: bool = false;
  /** The length of every value, where values are stored with no length before them; otherwise -1. */
  unprefixedLength: i32 = -1;
  /** The length that a value must have unless it is empty, or 0 if any will do. */
  size: u32 = 0;
  /** Of a vector. */
  dimension: u32 = 0;
  /** The field's name in UTF-8, where this is a user type's field. */
  name: usize = 0;
  nameLength: u32 = 0;
  children: List<Type> = new List<Type>();
  /** Walks values of this type. Types do not nest in themselves, so one walker for each operand is enough. */
  parts: Parts = new Parts();
  otherParts: Parts = new Parts();

  static of(kind: Kind, size: u32): Type {
    const type = new Type();
    type.kind = kind;
    type.size = size;
    return type;
  }

  @inline checkSize(value: usize, length: u32): void {
    if (this.size && length !== this.size) damaged(value, "a value's length does not fit its column's type");
  }

  /** The path of a user type's cell is the field's position. */
  fieldIndex(path: usize, length: u32): u32 {
    const index = Bytes.u16(path);
    if (length !== 2 || index >= this.children.length) {
      damaged(path, 'a cell belongs to a field that its user type lacks (is the schema older than the file?)');
    }
    return index;
  }

  /** The type of the value in a multi-cell column's cell. */
  cellType(path: usize, length: u32): Type {
    return this.children.at(this.kind === Kind.Tuple ? this.fieldIndex(path, length) : this.children.length - 1);
  }

  /** The type of a frozen value's part number `index`. */
  @inline part(index: u32): Type {
    return this.children.at(this.kind === Kind.Map ? index & 1 : this.kind >= Kind.Tuple ? index : 0);
  }
}

export const NULL: i32 = -1;

/**
 * The parts of a frozen value.
 *   list, set  i32 count, then i32 length and bytes for each element; map: the same, with two parts an entry
 *   tuple      i32 length (negative: null) and bytes for each field; trailing fields may be absent
 *   vector     the elements, each after a vint length unless their type has a fixed one
 *   composite  u16 length, bytes and an end-of-component byte for each part
 */
@unmanaged
export class Parts {
  at: usize = 0;
  end: usize = 0;
  /** How many parts there are to read. A tuple's absent fields count, and read as null. */
  count: u32 = 0;
  value: usize = 0;
  length: i32 = 0;

  @inline open(type: Type, value: usize, length: u32): void {
    this.at = value;
    this.end = value + length;
    if (type.kind >= Kind.Tuple) this.count = type.children.length;
    else if (type.kind === Kind.Vector) this.count = type.dimension;
    else {
      const entries = <u32>Bytes.i32(value);
      if (length < 4 || entries > (length - 4) >> 2) damaged(value, 'a collection claims more elements than it has bytes');
      this.count = type.kind === Kind.Map ? entries * 2 : entries;
      this.at += 4;
    }
  }

  @inline next(type: Type): void {
    let at = this.at;
    let length = NULL;
    let trailer: u32 = 0;
    if (type.kind === Kind.Vector) {
      length = type.children.at(0).unprefixedLength;
      if (length < 0) {
        const size = Vint.size(at);
        length = Vint.length(at, size);
        at += size;
      }
    } else if (type.kind < Kind.Tuple || at < this.end) {
      trailer = <u32>(type.kind === Kind.Composite);
      length = trailer ? Bytes.u16(at) : max(Bytes.i32(at), NULL);
      at += trailer ? 2 : 4;
    }
    const taken = <u32>max(length, 0) + trailer;
    if (at > this.end || taken > this.end - at) damaged(this.at, 'a part of a value runs past the end of that value');
    this.value = at;
    this.length = length;
    this.at = at + taken;
  }

  @inline close(): void {
    if (this.at !== this.end) damaged(this.at, 'a value has more parts than its type (is the schema older than the file?)');
  }
}
