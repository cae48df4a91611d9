// Text that many rows repeat, such as a file's name. Its column holds only references, and each of DuckDB's vectors gets
// one copy of the text. There is no such layout in Arrow.
import { Target } from '../abi';
import { Buffer } from '../bytes';
import { Builder } from './builder';

/** Turns a builder of text, or 0, into one of words. */
export function takeWords(builder: Builder): Builder {
  if (builder) builder.target = Target.Word;
  return builder;
}

@unmanaged
export class Word {
  /** Stands for null. */
  static none: Word = changetype<Word>(0);

  /** Its string entry in the vector that has this number. */
  entry: v128 = i64x2.splat(0);
  vector: u32 = 0;

  constructor(readonly text: Buffer) {}

  static of(ascii: string): Word {
    const text = new Buffer();
    text.addAscii(ascii);
    return new Word(text);
  }

  /** Writes it into the rows that `builder` lacks, up to `end`. `builder` may be 0. */
  @inline fill(builder: Builder, end: u32): void {
    if (builder) builder.fill(i32x4.splat(changetype<i32>(this)), builder.length, end, 4);
  }
}

/** Gives the word if all `count` references are to one, and otherwise 0. */
export function onlyWord(words: usize, count: u32): Word {
  const first = v128.load32_splat(words);
  let at: u32 = 0;
  while (at < count && i32x4.all_true(i32x4.eq(v128.load(words + at * 4), first))) at += 4;
  while (at < count && load<u32>(words + at * 4) === load<u32>(words)) at++;
  return changetype<Word>(at < count ? 0 : load<u32>(words));
}

/** Sets a bit for each word that is not null. */
export function writeWordValidity(validity: usize, words: usize, count: u32): void {
  const none = i32x4.splat(changetype<i32>(Word.none));
  for (let i: u32 = 0; i < count; i += 8, words += 32) {
    const valid = i16x8.narrow_i32x4_s(i32x4.ne(v128.load(words), none), i32x4.ne(v128.load(words, 16), none));
    store<u8>(validity + (i >> 3), i16x8.bitmask(valid));
  }
}
