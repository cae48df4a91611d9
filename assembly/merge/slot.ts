import { Kind, Rule, SlotFlag } from '../abi';
import { Buffer } from '../bytes';
import { Builder } from '../column/builder';
import { DEAD, NONE } from '../decode/row';
import { compare } from '../value/compare';
import { Type } from '../value/type';
import { CELL_BYTES, Cell, Rules } from './cell';
import { mergeCounter } from './counter';

/** One column of the row being merged. For a single-cell column, the slot itself is the winning cell. */
@unmanaged
export class Slot extends Cell {
  /** Equal to the merged row's stamp if that row has the column. Nothing else here means anything otherwise. */
  stamp: u32 = 0;
  /** Bits of `SlotFlag`. */
  flags: u32 = 0;
  /** Whether its value matters, and not only whether it is live. */
  wanted: bool = false;
  counter: bool = false;
  /** The map of a super-column table of counters. Its cells are all kept, with those of one path side by side. */
  counterEntries: bool = false;
  builder: Builder = changetype<Builder>(0);
  /** `builder`, where a copy of the slot's one value is all that the output wants of it. */
  plainBuilder: Builder = changetype<Builder>(0);
  writeTimes: Builder = changetype<Builder>(0);
  ttls: Builder = changetype<Builder>(0);
  /** A multi-cell column's winning cells in path order, or a counter's shards. */
  cells: Buffer = new Buffer();
  /** While a version is merged in: the cells from before it, and the first of them not yet passed. */
  earlier: Buffer = new Buffer();
  unpassed: usize = 0;
  /** The deletion of the whole collection. */
  deletion: i64 = NONE;
  type: Type = changetype<Type>(0);
  pathType: Type = changetype<Type>(0);
  index: u32 = 0;
  name: Buffer = new Buffer();

  setType(type: Type): void {
    this.type = type;
    this.counter = type.kind === Kind.Counter;
    this.counterEntries = type.kind === Kind.Map && type.children.at(1).kind === Kind.Counter;
    if (this.multiCell) this.pathType = pathTypeOf(type);
  }

  @inline get multiCell(): bool {
    return (this.flags & SlotFlag.MultiCell) !== 0;
  }

  /** How many cells won, live or not. */
  @inline get count(): u32 {
    return this.multiCell ? this.cells.length / CELL_BYTES : 1;
  }

  @inline cell(index: u32): Cell {
    return this.multiCell ? changetype<Cell>(this.cells.start + index * CELL_BYTES) : this;
  }

  @inline shows(cell: Cell): bool {
    return cell.timestamp > this.deletion && Rules.isLive(cell.ttl, cell.expires);
  }

  /** The index of the first live cell from `index` on, or `count`. */
  @inline nextLive(index: u32): u32 {
    while (index < this.count && !this.shows(this.cell(index))) index++;
    return index;
  }

  @inline get isLive(): bool {
    return this.nextLive(0) < this.count;
  }

  @inline clear(): void {
    this.timestamp = NONE;
    this.deletion = NONE;
    this.cells.length = 0;
  }

  /** A tombstone wins at any timestamp. In Cassandra so does an empty value, which reads as null. */
  addCounter(timestamp: i64, ttl: i32, expires: i64, value: usize, length: u32): void {
    const first = this.timestamp === NONE;
    if (!first && this.ttl === DEAD && (ttl !== DEAD || timestamp < this.timestamp)) return;
    const scylla = (Rules.flags & Rule.Scylla) !== 0;
    if (first || ttl === DEAD || (!length && !scylla)) this.set(timestamp, ttl, expires, value, scylla ? 1 : length);
    else this.timestamp = max(this.timestamp, timestamp);
    if (ttl !== DEAD && length) mergeCounter(this.cells, value, length);
  }

  @inline openVersion(deletion: i64): void {
    const spare = this.earlier;
    this.earlier = this.cells;
    this.cells = spare;
    spare.length = 0;
    this.unpassed = this.earlier.start;
    this.deletion = max(this.deletion, deletion);
  }

  addElement(timestamp: i64, ttl: i32, expires: i64, path: usize, pathLength: u32, value: usize, length: u32): void {
    for (const end = this.earlier.start + this.earlier.length; this.unpassed < end; ) {
      const earlier = changetype<Cell>(this.unpassed);
      const order = compare(this.pathType, earlier.path, earlier.pathLength, path, pathLength);
      if (order > 0 || (!order && this.counterEntries)) break;
      if (!order) earlier.reconcile(timestamp, ttl, expires, value, length);
      this.cells.add(this.unpassed, CELL_BYTES);
      this.unpassed += CELL_BYTES;
      if (!order) return;
    }
    const cell = changetype<Cell>(this.cells.extend(CELL_BYTES));
    cell.set(timestamp, ttl, expires, value, length);
    cell.path = path;
    cell.pathLength = pathLength;
  }

  /** With `counterEntries`: merges the cells that have the path of the one at `first`, and gives the index after them. */
  mergeCounterEntry(first: u32, counter: Slot): u32 {
    const entry = this.cell(first);
    let index = first;
    counter.clear();
    for (; index < this.count; index++) {
      const cell = this.cell(index);
      if (compare(this.pathType, entry.path, entry.pathLength, cell.path, cell.pathLength)) break;
      if (cell.timestamp > this.deletion) counter.addCounter(cell.timestamp, cell.ttl, cell.expires, cell.value, cell.length);
    }
    return index;
  }

  @inline closeVersion(): void {
    this.cells.add(this.unpassed, this.earlier.start + this.earlier.length - this.unpassed);
  }
}

/** A list's cells are named by a timeuuid, a user type's by a 16-bit position, and the others' by their key. */
export function pathTypeOf(type: Type): Type {
  if (type.kind === Kind.Set || type.kind === Kind.Map) return type.children.at(0);
  return type.kind === Kind.List ? Type.of(Kind.TimeUuid, 16) : Type.of(Kind.Integer, 2);
}
