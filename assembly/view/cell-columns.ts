// The output of the cells view. What neighbouring rows share is written for all of them at once.
import { CellsColumn, Kind } from '../abi';
import { Buffer, List } from '../bytes';
import { Batch, Builder } from '../column/builder';
import { takeWords, Word } from '../column/word';
import { Cursor } from '../decode/cursor';
import { DEAD } from '../decode/row';
import { counterTotal, mergeCounter } from '../merge/counter';
import { Merge } from '../merge/merge';
import { Slot } from '../merge/slot';
import { render } from '../value/render';
import { renderInteger } from '../value/render-scalar';
import { Type } from '../value/type';
import { fillClustering, Output } from './output';

const MICROSECONDS: i64 = 1000000;

export const enum Written {
  Cell,
  Marker,
  CellDeletion,
  CollectionDeletion,
  RowDeletion,
  RangeStart,
  RangeEnd,
  PartitionDeletion,
}

export const enum Status {
  Live,
  Overwritten,
  Deleted,
  Expired,
}

const KINDS: StaticArray<string> = [
  'cell',
  'row_marker',
  'cell_deletion',
  'collection_deletion',
  'row_deletion',
  'range_deletion_start',
  'range_deletion_end',
  'partition_deletion',
];
const STATUSES: StaticArray<string> = ['live', 'overwritten', 'deleted', 'expired'];

/** A row gets its path and value first. `addRow` ends it, and `putWrite` and `putPlace` then complete it. */
@unmanaged
export class CellColumns {
  // Each is 0 unless it is wanted.
  kinds: Builder = takeWords(Output.own.get(CellsColumn.Kind));
  names: Builder = takeWords(Output.own.get(CellsColumn.ColumnName));
  statuses: Builder = takeWords(Output.own.get(CellsColumn.Status));
  files: Builder = takeWords(Output.own.get(CellsColumn.FileName));
  paths: Builder = Output.own.get(CellsColumn.Path);
  values: Builder = Output.own.get(CellsColumn.Value);
  writeTimes: Builder = Output.own.get(CellsColumn.WriteTime);

  kindWords: List<Word> = wordsOf(KINDS);
  statusWords: List<Word> = wordsOf(STATUSES);
  /** By slot, and by file. */
  nameWords: List<Word> = new List<Word>();
  fileWords: List<Word> = new List<Word>();
  /** How many of the last rows wait for `putWrite`. */
  waiting: u32 = 0;
  shards: Buffer = new Buffer();

  constructor() {
    const slots = Merge.side.slots;
    for (let i: u32 = 0; i < slots.length; i++) this.nameWords.push(new Word(slots.at(i).name));
    for (let i: u32 = 0; i < Merge.cursors.length; i++) this.fileWords.push(new Word(Merge.cursors.at(i).name));
    // A batch ends only between stored rows. The last one should not spill into a vector of its own.
    Batch.maxRows -= min(Batch.maxRows / 2, Batch.maxRows / 64 + slots.length);
  }

  @inline putValue(type: Type, value: usize, length: u32): void {
    const values = this.values;
    if (values) {
      render(values.heap, type, value, length);
      values.closeString(Batch.rows);
    }
  }

  putCounter(value: usize, length: u32): void {
    if (!this.values) return;
    this.shards.length = 0;
    if (length) mergeCounter(this.shards, value, length);
    renderInteger(this.values.heap, counterTotal(this.shards));
    this.values.closeString(Batch.rows);
  }

  /** `type` is the column's. Gives the type of the cell's value, or 0 if it has none. */
  putPath(type: Type, slot: Slot, path: usize, length: u32): Type {
    const paths = this.paths;
    const valueType = type.cellType(path, length);
    if (paths) {
      if (type.kind === Kind.Tuple) paths.heap.add(valueType.name, valueType.nameLength);
      else render(paths.heap, type.kind === Kind.List ? slot.pathType : type.children.at(0), path, length);
      paths.closeString(Batch.rows);
    }
    return type.kind === Kind.Set ? changetype<Type>(0) : valueType;
  }

  /** `slot` is 0 for what belongs to no column. */
  @inline addRow(kind: Written, slot: Slot): void {
    const row = Batch.rows;
    this.kindWords.at(kind).put(this.kinds, row);
    (slot ? this.nameWords.at(slot.index) : Word.none).put(this.names, row);
    this.waiting++;
    Output.endRowAndReserve();
  }

  /** Gives the waiting rows their times and status. With a `DEAD` TTL, `expires` is the time of deletion. */
  putWrite(timestamp: i64, ttl: i32, expires: i64, status: Status): void {
    const end = Batch.rows;
    const start = end - this.waiting;
    this.waiting = 0;
    this.statusWords.at(status).fill(this.statuses, end);
    if (this.writeTimes) this.writeTimes.fill(i64x2.splat(timestamp), start, end, 8);
    if (ttl) putExpiry(ttl, expires, start, end);
  }

  /** Gives the rows from `start` on their file and, if they have one, their clustering. */
  @inline putPlace(cursor: Cursor, start: u32, hasClustering: bool): void {
    this.fileWords.at(cursor.file).fill(this.files, Batch.rows);
    if (hasClustering && Output.clustering.length && start < Batch.rows) fillClustering(cursor.clustering, start);
  }
}

function putExpiry(ttl: i32, expires: i64, start: u32, end: u32): void {
  const ttls = Output.own.get(CellsColumn.Ttl);
  const times = Output.own.get(ttl === DEAD ? CellsColumn.DeletedAt : CellsColumn.ExpiresAt);
  if (ttls && ttl > 0) ttls.fill(i32x4.splat(ttl), start, end, 4);
  if (times) times.fill(i64x2.splat(expires * MICROSECONDS), start, end, 8);
}

function wordsOf(texts: StaticArray<string>): List<Word> {
  const words = new List<Word>();
  for (let i = 0; i < texts.length; i++) words.push(Word.of(unchecked(texts[i])));
  return words;
}
