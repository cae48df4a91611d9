// Turns the filter that rewrite.ts gave a scan into the partitions, and the rows of each, that can pass it.
import { DuckDBListValue, type DuckDBTupleValue, type DuckDBValue } from '@duckdb/node-api';
import type { OutputColumn } from '../../src/columns/output-columns.js';
import { comparableClustering, isComparable } from '../../src/index/byte-comparable.js';
import { joinKey, MAX_KEY_BYTES, type Slice } from '../../src/index/keys.js';
import { type Column, isKey, type TableSchema } from '../../src/schema/table-schema.js';
import { fold } from './ast.js';
import { type Constant, storedValues } from './constants.js';
import type { Comparison, Filter, Operand } from './filter.js';

export const FILTER_PARAMETER = 'pushed_filter';

export type Filtered<Options> = Options & { readonly [FILTER_PARAMETER]?: DuckDBValue };

/** A filter with more cases than this is cheaper to apply to a full scan. */
const MAX_CASES = 100_000;
const AFTER_ALL_ROWS = 0x60;

interface Limits {
  readonly equal?: Buffer;
  readonly lowest?: Buffer;
  readonly highest?: Buffer;
}

/** One way to pass the filter. A row that passes is within the limits of at least one case. */
type Case = ReadonlyMap<Column, Limits>;

const ANYTHING: Case[] = [new Map()];

/** Where both limit the same thing, the first stands, which can only add rows. */
function both(a: Case, b: Case): Case {
  const merged = new Map(a);
  for (const [column, limits] of b) merged.set(column, { ...limits, ...a.get(column) });
  return merged;
}

function casesOf(filter: Filter<number>, compare: (comparison: Comparison<number>) => Case[]): Case[] {
  if (!('join' in filter)) return compare(filter);
  const parts = filter.parts.map((part) => casesOf(part, compare));
  if (filter.join === 'or') return parts.includes(ANYTHING) ? ANYTHING : parts.flat();
  const known = parts.filter((part) => part !== ANYTHING);
  if (filter.join === 'zip')
    return known.reduce((cases, more) => cases.map((each, i) => both(each, more[i]!)), known.pop() ?? ANYTHING);
  return known.reduce((cases, more) => {
    const isTooMany = cases.length * more.length > Math.max(MAX_CASES, more.length);
    return isTooMany ? cases : cases.flatMap((a) => more.map((b) => both(a, b)));
  }, ANYTHING);
}

/** The clustering values that a case starts or ends at, in storage order. */
function edge(limits: Case, clustering: readonly Column[], isStart: boolean): Buffer[] {
  const values: Buffer[] = [];
  for (const column of clustering) {
    const { equal, lowest, highest } = (isComparable(column.type) && limits.get(column)) || {};
    const value = equal ?? (isStart === Boolean(column.descending) ? highest : lowest);
    if (value) values.push(value);
    if (!equal) break;
  }
  return values;
}

/** For each key, from the first row that any of its cases needs to the last. */
function slicesOf(cases: readonly Case[], schema: TableSchema): Slice[] | undefined {
  const keyColumns = schema.columns.filter(({ kind }) => kind === 'partition_key');
  const clustering = schema.columns.filter(({ kind, name }) => kind === 'clustering' && name !== schema.superColumn?.key);
  const types = clustering.map(({ type, descending = false }) => ({ type, descending }));
  const order = (a: readonly Uint8Array[], b: readonly Uint8Array[], terminator?: number) =>
    Buffer.compare(comparableClustering(types, a, terminator), comparableClustering(types, b, terminator));
  const slices = new Map<string, Required<Slice>>();
  for (const limits of cases) {
    const parts = keyColumns.map((column) => limits.get(column)?.equal);
    if (!parts.every((part) => part !== undefined)) return undefined;
    const key = joinKey(parts);
    const [from, to] = [edge(limits, clustering, true), edge(limits, clustering, false)];
    const isEmpty = Buffer.compare(comparableClustering(types, from), comparableClustering(types, to, AFTER_ALL_ROWS)) > 0;
    if (isEmpty || key.length > MAX_KEY_BYTES) continue;
    const name = Buffer.from(key).toString('hex');
    const other = slices.get(name);
    slices.set(name, {
      key,
      from: other && order(other.from, from) < 0 ? other.from : from,
      to: other && order(other.to, to, AFTER_ALL_ROWS) > 0 ? other.to : to,
    });
  }
  return [...slices.values()].map(({ key, from, to }) => ({ key, from: from[0] && from, to: to[0] && to }));
}

/** Undefined if the filter does not name the partitions. */
export function pushedSlices(
  argument: DuckDBValue | undefined,
  schema: TableSchema,
  columns: readonly OutputColumn[],
): Slice[] | undefined {
  const [isOn, collation, json, ...evaluated] = (argument as DuckDBTupleValue | undefined)?.items ?? [];
  if (!isOn) return undefined;

  function constantOf(operand: Operand<number>): Constant {
    if ('text' in operand) return { type: 'VARCHAR', value: operand.text };
    if ('integer' in operand) return { type: 'HUGEINT', value: operand.integer };
    const [type, value, instant] = (evaluated[operand.sql] as DuckDBTupleValue).items;
    return { type: type as string, value, instant };
  }

  function compare({ column: [name], test, operands }: Comparison<number>): Case[] {
    const shown = columns.find((result) => fold(result.name) === name);
    const [column, sqlType] = [shown?.source, shown?.type.kind ?? ''];
    if (!column || !isKey(column) || (collation && sqlType === 'VARCHAR')) return ANYTHING;
    let constants = operands.map(constantOf);
    if (test === 'within') {
      const { type, value } = constants[0]!;
      if (!(value instanceof DuckDBListValue)) return ANYTHING;
      constants = value.items.map((item) => ({ type: type.slice(0, -2), value: item }));
    }
    const isEquality = test === 'in' || test === 'within';
    const values = storedValues(column.type, sqlType, constants, !isEquality);
    if (!values) return ANYTHING;
    const [first, second] = values;
    const range = test === 'from' ? { lowest: first } : test === 'to' ? { highest: first } : { lowest: first, highest: second };
    return (isEquality ? values.map((equal) => ({ equal })) : [range]).map((limits) => new Map([[column, limits]]));
  }

  return slicesOf(casesOf(JSON.parse(json as string), compare), schema);
}

/** For the functions that judge each partition as a whole. */
export const pushedPartitions: typeof pushedSlices = (...parameters) => pushedSlices(...parameters)?.map(({ key }) => ({ key }));
