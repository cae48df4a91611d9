// The `keys` option, and the narrower choice that a query's own filter makes.
import { inspect } from 'node:util';
import { badArgument } from '../errors.js';
import type { Position, Span } from '../format/span.js';
import type { Token } from '../format/token.js';
import type { Column, TableSchema } from '../schema/table-schema.js';
import { cqlTypeName } from '../schema/type-name.js';
import { decimal, fieldsOf, itemsOf, Misfit, serialize } from './key-values.js';

/** One partition, or its rows from one clustering prefix to another, both included, in storage order. */
export interface Slice {
  readonly key: Uint8Array;
  readonly from?: readonly Uint8Array[];
  readonly to?: readonly Uint8Array[];
}

export type KeySpan = Span & { readonly start: Position; readonly end: Position };

export const MAX_KEY_BYTES = 0xffff;
/** The scale of the DECIMAL that decimals are read as. */
const WIDEST_SCALE = 19;

const hex = (bytes: Uint8Array): string => Buffer.from(bytes).toString('hex');

/** A key of several columns has a u16 length before each value, and a zero byte after it. */
export const joinKey = (parts: readonly Uint8Array[]): Uint8Array =>
  parts.length === 1
    ? parts[0]!
    : Buffer.concat(parts.flatMap((part) => [Buffer.of(part.length >> 8, part.length), part, Buffer.of(0)]));

/** 1.5 and 1.50 are two partitions. Text names one of them; a number does not say which, so it stands for each. */
function storedForms({ type }: Column, value: unknown): Buffer[] {
  if (type.kind !== 'decimal' || typeof value === 'string') return [serialize(type, value)];
  let [unscaled, scale] = decimal(value);
  const widest = Math.max(scale, WIDEST_SCALE);
  for (; unscaled === 0n ? scale > 0 : unscaled % 10n === 0n; scale--) unscaled /= 10n;
  return Array.from({ length: widest - scale + 1 }, (_, i) => serialize(type, `${unscaled * 10n ** BigInt(i)}e${-scale - i}`));
}

/** The items of a JSON array, or undefined if the text is not one. Numbers stay text, as a double cannot hold every bigint. */
export function jsonItems(text: string): unknown[] | undefined {
  try {
    return itemsOf(
      JSON.parse(text.replace(/"(?:[^"\\]|\\.)*"|(-?\d[\d.eE+-]*)/g, (all, number) => (number ? `"${number}"` : all))),
    );
  } catch {
    return undefined;
  }
}

function storedKeys(columns: readonly Column[], key: unknown): Uint8Array[] {
  let place = 'The partition key';
  try {
    const names = columns.map(({ name }) => name);
    const values = columns.length === 1 ? [key] : fieldsOf((typeof key === 'string' && jsonItems(key)) || key, names);
    if (values.length < columns.length) throw new Misfit(`a tuple (${names.join(', ')})`);
    let keys: Buffer[][] = [[]];
    for (const [i, column] of columns.entries()) {
      place = `Column "${column.name}" (${cqlTypeName(column.type)})`;
      const forms = storedForms(column, values[i]);
      keys = keys.flatMap((parts) => forms.map((form) => [...parts, form]));
    }
    const joined = keys.map(joinKey);
    if (joined.some(({ length }) => length > MAX_KEY_BYTES)) throw new Misfit(`a key of at most ${MAX_KEY_BYTES} bytes`);
    return joined;
  } catch (error) {
    if (!(error instanceof Misfit)) throw error;
    const shown = inspect(key, { breakLength: Number.POSITIVE_INFINITY, maxStringLength: 80, maxArrayLength: 10 });
    throw badArgument(`"keys" has ${shown}, which is not a key of this table. ${place} takes ${error.message}.`);
  }
}

export function serializeKeys(schema: TableSchema, keys: unknown): Uint8Array[] {
  const given = itemsOf(keys);
  if (!given) throw badArgument(`"keys" must be a list, such as [7, 9] or [('eu', 7), ('us', 9)].`);
  const columns = schema.columns.filter(({ kind }) => kind === 'partition_key');
  return given.flatMap((key) => storedKeys(columns, key));
}

/** What both `keys` and `slices` select, once each and in storage order; undefined if neither is given. */
export function keySpans(
  schema: TableSchema,
  { keys, slices }: { readonly keys?: unknown; readonly slices?: readonly Slice[] },
  tokenOf: (key: Uint8Array) => Token,
): KeySpan[] | undefined {
  const byKey = (all: readonly Slice[]) => new Map(all.map((slice) => [hex(slice.key), slice]));
  const named = keys === undefined ? undefined : byKey(serializeKeys(schema, keys).map((key) => ({ key })));
  const chosen = slices ? [...byKey(slices)].filter(([name]) => named?.has(name) ?? true) : named && [...named];
  return chosen
    ?.map(([, slice]): KeySpan => {
      // A copy, because a view would carry its whole pool to each worker.
      const key = new Uint8Array(slice.key);
      const token = tokenOf(key);
      return { start: { token, key, clustering: slice.from }, end: { token, key, clustering: slice.to } };
    })
    .sort(({ start: a }, { start: b }) => (a.token === b.token ? Buffer.compare(a.key!, b.key!) : a.token < b.token ? -1 : 1));
}
