// A look ahead over a run of plain rows: live ones whose cells all have the row's timestamp and TTL, as INSERT writes
// them. It only notes where the values lie, so that each column can then be copied in one loop. It judges nothing and
// reports no damage: it stops before any row that is otherwise, and the decoder of cursor.ts and row.ts takes that one.
import { Trait } from '../abi';
import { allocate, Vint } from '../bytes';
import { NULL } from '../value/type';
import { Cursor } from './cursor';
import { COLUMN_BYTES, NEVER_PLAIN, RowFlag, StoredColumn, StoredRow } from './row';

export const MAX_RUN: u32 = 128;
/** A longer row gains nothing from it, and a row's list of columns then has another form. */
const MAX_COLUMNS: u32 = 63;
const MAX_CLUSTERING: u32 = 32;
export const COLUMN_STRIDE: u32 = MAX_RUN * 8 + 64;

/** When a row was written. `expires` means nothing without a TTL. */
@unmanaged
class Head {
  timestamp: i64;
  expires: i64;
  ttl: i32;
}

const HEAD_BYTES: u32 = 24;

@unmanaged
export class PlainRows {
  /** For each clustering column, then each stored one: an address and a length (negative: null) for each row. */
  values: usize = allocate((MAX_CLUSTERING + MAX_COLUMNS + 1) * COLUMN_STRIDE);
  heads: usize = allocate(MAX_RUN * HEAD_BYTES);

  @inline head(row: u32): Head {
    return changetype<Head>(this.heads + row * HEAD_BYTES);
  }

  @inline column(index: u32): usize {
    return this.values + index * COLUMN_STRIDE;
  }

  /** Whether the row after the one at hand may start a run. */
  @inline static mayFollow(cursor: Cursor): bool {
    const flags = <u32>load<u8>(cursor.at) & ~(RowFlag.Ttl | RowFlag.AllColumns);
    return flags === RowFlag.Timestamp && PlainRows.suits(cursor);
  }

  @inline private static suits(cursor: Cursor): bool {
    const fits = cursor.clusteringCount - 1 < MAX_CLUSTERING && cursor.row.columnCount <= MAX_COLUMNS;
    return fits && !(cursor.traits & Trait.StaticIsRow);
  }

  /**
   * Moves the cursor past at most `most` rows, written after `deletion` and up to `asOf` and live at `now`, and gives their
   * number. Without `withCells`, it finds their clustering values only.
   */
  pass(cursor: Cursor, most: u32, withCells: bool, deletion: i64, asOf: i64, now: i64): u32 {
    const row = cursor.row;
    const windowEnd = cursor.end;
    const lengths = cursor.clusteringLengths;
    const lengthsEnd = lengths + cursor.clusteringCount * 4;
    let count: u32 = 0;
    for (let at = cursor.at; count < most; count++) {
      const flags = <u32>load<u16>(at);
      // The second byte is the header of the clustering values, which is 0 unless one is empty or null.
      if ((flags & ~(RowFlag.Ttl | RowFlag.AllColumns)) !== RowFlag.Timestamp) break;
      at += 2;
      let entry = this.values + count * 8;
      let length = lengths;
      do {
        at = PlainRows.note(entry, at, load<i32>(length));
        entry += COLUMN_STRIDE;
        length += 4;
      } while (length < lengthsEnd && at < windowEnd);
      if (at >= windowEnd) break;
      const end = PlainRows.note(entry, at, NULL);
      if (end > windowEnd) break;

      at = load<u32>(entry);
      at += Vint.size(at);
      let size = Vint.size(at);
      const timestamp = row.minTimestamp + Vint.value(at, size);
      if (timestamp <= deletion || timestamp > asOf) break;
      at += size;
      const head = this.head(count);
      head.timestamp = timestamp;
      head.ttl = 0;
      if (flags & RowFlag.Ttl) {
        size = Vint.size(at);
        head.ttl = row.minTtl + <i32>Vint.value(at, size);
        if (<u32>(head.ttl - 1) >= <u32>i32.MAX_VALUE - 1) break;
        at += size;
        size = Vint.size(at);
        head.expires = row.localTime(Vint.value(at, size));
        if (head.expires <= now) break;
        at += size;
      }
      if (withCells && this.passCells(row, flags, entry, at, end) !== end) break;
      at = end;
      cursor.at = end;
    }
    return count;
  }

  /** Gives where the cells end, or 0 if one is not plain. */
  @inline private passCells(row: StoredRow, flags: u32, entry: usize, at: usize, end: usize): usize {
    const plain = StoredRow.plainCellFlags((flags & RowFlag.Ttl) !== 0);
    let missing: u64 = 0;
    if (!(flags & RowFlag.AllColumns)) {
      const size = Vint.size(at);
      missing = Vint.value(at, size);
      at += size;
    }
    const last = changetype<usize>(row.column(row.columnCount));
    for (let column = row.columns; column < last; column += COLUMN_BYTES, entry += COLUMN_STRIDE, missing >>= 1) {
      const length = changetype<StoredColumn>(column).plainLength;
      if (missing & 1) store<i32>(entry, NULL, 4);
      else if (at >= end || load<u8>(at) !== plain || length === NEVER_PLAIN) return 0;
      else at = PlainRows.note(entry, at + 1, length);
    }
    return missing ? 0 : at;
  }

  /** Notes the value at `at`, which has `length` bytes or, if that is negative, follows its length. Gives its end. */
  @inline private static note(entry: usize, at: usize, length: i32): usize {
    if (length < 0) {
      length = load<u8>(at++);
      if (length > 127) {
        const size = Vint.size(--at);
        length = Vint.length(at, size);
        at += size;
      }
    }
    store<u32>(entry, at);
    store<i32>(entry, length, 4);
    return at + length;
  }
}
