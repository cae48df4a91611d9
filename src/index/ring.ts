// Tokens as numbers, for dividing the ring, and arithmetic on token ranges.
import type { TokenRange } from '../format/span.js';
import type { Partitioner, Token } from '../format/token.js';

/** ByteOrdered keys that share this many bytes count as one place. */
const ORDERED_DIGITS = 2 * 48;

export class Ring {
  readonly highest: bigint;
  private readonly digits: number;

  constructor(readonly partitioner: Partitioner) {
    this.digits = partitioner === 'byte-ordered' ? ORDERED_DIGITS : partitioner === 'random' ? 32 : 16;
    this.highest = partitioner === 'random' ? 1n << 127n : (1n << BigInt(4 * this.digits)) - 1n;
  }

  place(token: Token): bigint {
    return BigInt(`0x${token.slice(0, this.digits).padEnd(this.digits, '0')}`);
  }

  token(place: bigint): Token {
    const hex = place.toString(16).padStart(this.digits, '0');
    return this.partitioner === 'byte-ordered' ? hex.replace(/(00)+$/, '') : hex;
  }

  /** The part of a file's bytes that a range is taken to have, before any index is read. */
  share(range: TokenRange): number {
    const [from, to] = this.places(range);
    return this.partitioner === 'byte-ordered' ? 1 : Number(to - from) / Number(this.highest);
  }

  /** The places (from, to] of a range. */
  places({ start, end }: TokenRange): [bigint, bigint] {
    return [start === undefined ? -1n : this.place(start), end === undefined ? this.highest : this.place(end)];
  }
}

export function intersection(a: TokenRange, b: TokenRange): TokenRange | undefined {
  const start = a.start === undefined || (b.start !== undefined && b.start > a.start) ? b.start : a.start;
  const end = a.end === undefined || (b.end !== undefined && b.end < a.end) ? b.end : a.end;
  return start !== undefined && end !== undefined && start >= end ? undefined : { start, end };
}

/** For each range, the indexes of the others that overlap it. Both lists are in order, and disjoint. */
export function overlapping(ranges: readonly TokenRange[], others: readonly TokenRange[]): number[][] {
  let first = 0;
  return ranges.map((range) => {
    while (first < others.length && range.start !== undefined && others[first]!.end! <= range.start) first++;
    const found: number[] = [];
    for (let i = first; i < others.length && intersection(range, others[i]!); i++) found.push(i);
    return found;
  });
}

/** The ranges between consecutive cuts, which are in order and strictly inside `range`. */
export const cutAt = (range: TokenRange, cuts: readonly Token[]): TokenRange[] =>
  [range.start, ...cuts].map((start, i) => ({ start, end: cuts[i] ?? range.end }));
