// The arguments of a SQL call as the options of the TypeScript interface.
import {
  DuckDBArrayValue,
  DuckDBBlobValue,
  DuckDBDateValue,
  DuckDBDecimalValue,
  DuckDBListValue,
  DuckDBMapValue,
  DuckDBStructValue,
  type DuckDBTableFunctionBindInfo,
  DuckDBTimestampTZValue,
  DuckDBTimestampValue,
  type DuckDBValue,
} from '@duckdb/node-api';
import duckdb from '@duckdb/node-bindings';
import { badArgument } from '../src/errors.js';
import { checkOptions, type Source } from '../src/options.js';

const MOMENTS = ['now', 'as_of', 'old_now', 'new_now'];
const MICROSECONDS_A_DAY = 86_400_000_000n;

/** Lists become arrays, structs and maps objects, and decimals such as 0.5 numbers. Other values stay as DuckDB gives them. */
function plain(value: DuckDBValue): unknown {
  if (value instanceof DuckDBListValue || value instanceof DuckDBArrayValue) return value.items.map(plain);
  if (value instanceof DuckDBMapValue) return Object.fromEntries(value.entries.map((entry) => [entry.key, plain(entry.value)]));
  if (value instanceof DuckDBStructValue) {
    return Object.fromEntries(Object.entries(value.entries).map(([name, field]) => [name, plain(field)]));
  }
  if (value instanceof DuckDBDecimalValue) return value.toDouble();
  return value instanceof DuckDBBlobValue ? value.bytes : value;
}

function moment(name: string, value: DuckDBValue): unknown {
  if (value instanceof DuckDBTimestampTZValue || value instanceof DuckDBTimestampValue) return value.micros;
  if (value instanceof DuckDBDateValue) return BigInt(value.days) * MICROSECONDS_A_DAY;
  if (typeof value === 'object' || typeof value === 'string') return String(value);
  const size = Math.abs(Number(value));
  const [unit, call] =
    size < 1e11
      ? ['seconds', `to_timestamp(${value})`]
      : size < 1e14
        ? ['milliseconds', `make_timestamptz(${value} * 1000)`]
        : ['microseconds', `make_timestamptz(${value})`];
  throw badArgument(`"${name}" must be a timestamp. For ${unit} since 1970, write ${name} := ${call}.`);
}

export function sourceOf(info: DuckDBTableFunctionBindInfo, index: number): Source {
  const source = plain(info.getParameter(index));
  if ([source].flat().every((path) => typeof path === 'string')) return source as Source;
  throw badArgument("A source must be a path or URL, or a list of them, such as 'data/shop/orders-*'. It cannot be NULL.");
}

export function optionsOf(info: DuckDBTableFunctionBindInfo, parameters: readonly string[]): object {
  const options: Record<string, unknown> = {};
  for (const name of parameters) {
    if (!hasParameter(info, name)) continue;
    const value = info.getNamedParameter(name);
    if (value === null) throw badArgument(`"${name}" is NULL. Give it a value, or leave it out.`);
    options[name] = MOMENTS.includes(name) ? moment(name, value) : name === 'keys' ? keys(value) : plain(value);
  }
  checkOptions(options, parameters);
  return options;
}

/** src/index reads DuckDB's values itself, by the type of the key. */
const keys = (value: DuckDBValue): unknown => (value instanceof DuckDBListValue ? value.items : value);

/** `getNamedParameter` gives null both for NULL and for a parameter that was left out. */
const hasParameter = (info: DuckDBTableFunctionBindInfo, name: string): boolean =>
  duckdb.bind_get_named_parameter((info as unknown as { bind_info: duckdb.TableFunctionBindInfo }).bind_info, name) !== null;
