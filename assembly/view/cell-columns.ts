// The output of the cells view. Rows are noted first, a stored row or a run of them at a time. Each column is then written
// in one loop, and what neighbouring rows share is written for all of them at once.
import { CellsColumn, Kind } from '../abi';
import { allocate, Buffer, List } from '../bytes';
import { Batch, Builder } from '../column/builder';
import { takeWords, Word } from '../column/word';
import { Cursor } from '../decode/cursor';
import { COLUMN_STRIDE, MAX_RUN, PlainRows } from '../decode/plain-rows';
import { DEAD } from '../decode/row';
import { Merge } from '../merge/merge';
import { Slot } from '../merge/slot';
import { Render, render } from '../value/render';
import { Type } from '../value/type';
import { fillClustering, fillRuns, Output } from './output';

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

@unmanaged
class Note {
  kind: Word;
  name: Word;
  /** 0 where there is no value. */
  type: Type;
  value: usize;
  length: u32;
}

const NOTE_BYTES: u32 = 20;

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

  /** There is room for a run, or for the widest row. */
  notes: usize = allocate(max(Batch.maxRows, widestRow()) * NOTE_BYTES);
  notesEnd: usize = 0;
  /** For each stored row of a run, the index after its last row here. */
  ends: usize = allocate(MAX_RUN * 4);
  /** For each column of a run, a note with no value yet. */
  blanks: Buffer = new Buffer();

  constructor() {
    const slots = Merge.side.slots;
    this.notesEnd = this.notes;
    for (let i: u32 = 0; i < slots.length; i++) this.nameWords.push(new Word(slots.at(i).name));
    for (let i: u32 = 0; i < Merge.cursors.length; i++) this.fileWords.push(new Word(Merge.cursors.at(i).name));
    // A batch ends only between stored rows. The last one should not spill into a vector of its own.
    Batch.maxRows -= min(Batch.maxRows / 2, Batch.maxRows / 64 + widestRow());
  }

  @inline get hasNotes(): bool {
    return this.notesEnd !== this.notes;
  }

  /** `slot` is 0 for what belongs to no column, and `type` is 0 for what has no value. */
  @inline note(kind: Written, slot: Slot, type: Type, value: usize, length: u32): void {
    this.noteAt(this.notesEnd, kind, slot, type, value, length);
    this.notesEnd += NOTE_BYTES;
  }

  @inline private noteAt(at: usize, kind: Written, slot: Slot, type: Type, value: usize, length: u32): void {
    const note = changetype<Note>(at);
    note.kind = this.kindWords.at(kind);
    note.name = slot ? this.nameWords.at(slot.index) : Word.none;
    note.type = type;
    note.value = value;
    note.length = length;
  }

  /** For the next row, with none noted. `type` is the column's. Gives the type of the cell's value, or 0 if it has none. */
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

  /** Adds the noted rows, which share their times and status. With a `DEAD` TTL, `expires` is the time of deletion. */
  putWrite(timestamp: i64, ttl: i32, expires: i64, status: Status): void {
    const start = Batch.rows;
    this.putNotes(status);
    this.putTimes(start, Batch.rows, timestamp, ttl, expires);
  }

  /** Gives the rows from `start` on their file and, if they have one, their clustering. */
  @inline putPlace(cursor: Cursor, start: u32, hasClustering: bool): void {
    this.fileWords.at(cursor.file).fill(this.files, Batch.rows);
    if (hasClustering && Output.clustering.length && start < Batch.rows) fillClustering(cursor.clustering, start);
  }

  /** Adds the markers and cells of a run's `count` rows. All are live. */
  putRun(run: PlainRows, cursor: Cursor, count: u32): void {
    const first = Batch.rows;
    this.blanks.length = 0;
    for (let i: u32 = 0; i < cursor.row.columnCount; i++) {
      const slot = changetype<Slot>(cursor.row.column(i).slot);
      this.noteAt(this.blanks.extend(NOTE_BYTES), Written.Cell, slot, slot.type, 0, 0);
    }
    this.noteRun(run, cursor.clusteringCount, count);
    this.putNotes(Status.Live);
    for (let i: u32 = 0, start = first; i < count; i++) {
      const head = run.head(i);
      const end = load<u32>(this.ends + i * 4);
      this.putTimes(start, end, head.timestamp, head.ttl, head.expires);
      start = end;
    }
    for (let i: u32 = 0; i < Output.clustering.length; i++) {
      if (Output.clustering.at(i)) fillRuns(Output.clustering.at(i), run.column(i), first, this.ends, count);
    }
    this.putPlace(cursor, first, false);
  }

  private noteRun(run: PlainRows, firstColumn: u32, count: u32): void {
    const blanks = this.blanks.start;
    const blanksEnd = blanks + this.blanks.length;
    let at = this.notes;
    let row = Batch.rows;
    for (let i: u32 = 0; i < count; i++) {
      this.noteAt(at, Written.Marker, changetype<Slot>(0), changetype<Type>(0), 0, 0);
      at += NOTE_BYTES;
      row++;
      let entry = run.column(firstColumn) + i * 8;
      for (let blank = blanks; blank < blanksEnd; blank += NOTE_BYTES, entry += COLUMN_STRIDE) {
        if (load<i32>(entry, 4) < 0) continue;
        v128.store(at, v128.load(blank));
        store<u64>(at, load<u64>(entry), offsetof<Note>('value'));
        at += NOTE_BYTES;
        row++;
      }
      store<u32>(this.ends + i * 4, row);
    }
    this.notesEnd = at;
  }

  @inline private putNotes(status: Status): void {
    const notes = this.notes;
    const notesEnd = this.notesEnd;
    const start = Output.addRows((notesEnd - notes) / NOTE_BYTES);
    this.notesEnd = notes;
    if (this.kinds) this.kinds.gather(start, notes + offsetof<Note>('kind'), notesEnd, NOTE_BYTES);
    if (this.names) this.names.gather(start, notes + offsetof<Note>('name'), notesEnd, NOTE_BYTES);
    this.statusWords.at(status).fill(this.statuses, Batch.rows);
    if (this.values) putValues(this.values, start, notes, notesEnd);
  }

  @inline private putTimes(start: u32, end: u32, timestamp: i64, ttl: i32, expires: i64): void {
    if (this.writeTimes) this.writeTimes.fill(i64x2.splat(timestamp), start, end, 8);
    if (ttl) putExpiry(start, end, ttl, expires);
  }
}

/** The most that a stored row has of markers and plain cells. */
function widestRow(): u32 {
  let columns: u32 = 0;
  for (let i: u32 = 0; i < Merge.cursors.length; i++) {
    columns = max(columns, max(Merge.cursors.at(i).row.columnCount, Merge.cursors.at(i).staticRow.columnCount));
  }
  return columns + 1;
}

function putExpiry(start: u32, end: u32, ttl: i32, expires: i64): void {
  const ttls = Output.own.get(CellsColumn.Ttl);
  const times = Output.own.get(ttl === DEAD ? CellsColumn.DeletedAt : CellsColumn.ExpiresAt);
  if (ttls && ttl > 0) ttls.fill(i32x4.splat(ttl), start, end, 4);
  if (times) times.fill(i64x2.splat(expires * MICROSECONDS), start, end, 8);
}

function putValues(builder: Builder, index: u32, at: usize, end: usize): void {
  const heap = builder.heap;
  const before = heap.length;
  for (; at < end; at += NOTE_BYTES, index++) {
    const note = changetype<Note>(at);
    if (note.type) Render.value(heap, note.type, note.value, note.length);
    else builder.setNull(index);
    store<u32>(builder.data + index * 4, heap.length, 4);
  }
  builder.length = index;
  Batch.bytes += heap.length - before;
}

function wordsOf(texts: StaticArray<string>): List<Word> {
  const words = new List<Word>();
  for (let i = 0; i < texts.length; i++) words.push(Word.of(unchecked(texts[i])));
  return words;
}
