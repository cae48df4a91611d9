// Flags that several commands share. Commander names a flag's value in camel case: `--as-of` is `asOf`.
import type { Command, Option, OptionValues } from 'commander';
import { jsonItems } from '../src/index/keys.js';
import { type Parameter, READ_PARAMETERS, type ReadOptions } from '../src/options.js';
import { load } from '../src/package-file.js';

const { InvalidArgumentError } = load('commander') as typeof import('commander');

/** A flag that takes one of `values`, in any letter case. */
export function choice(command: Command, flag: string, description: string, values: readonly string[]): Option {
  return command
    .createOption(flag, description)
    .choices(values)
    .argParser((text) => {
      const value = values.find((value) => value.toLowerCase() === text.trim().toLowerCase());
      if (value === undefined) throw new InvalidArgumentError(`The choices are ${values.join(', ')}.`);
      return value;
    });
}

/** Parses a flag's value as a whole number of at least `least`. */
export const wholeNumber =
  (least: number) =>
  (text: string): number => {
    if (/^\s*-?\d[\d_]*\s*$/.test(text)) {
      const value = Number(text.replaceAll('_', ''));
      if (Number.isSafeInteger(value) && value >= least) return value;
    }
    throw new InvalidArgumentError(`Give a whole number of at least ${least}.`);
  };

function positiveNumber(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give a number above 0.');
}

/** Parses a flag's value as items between commas, outside parentheses. The flag may be repeated. */
export const commaList = (text: string, earlier: readonly string[] = []): string[] => [
  ...earlier,
  ...text.split(/,(?![^(]*\))/).map((item) => item.trim()),
];

const MOST_PARTITIONS = 1_000_000;

function partitionNumbers(text: string, earlier: readonly number[] = []): number[] {
  return earlier.concat(
    commaList(text).flatMap((item) => {
      const [, first, last = first] = /^(\d+)(?:\s*\.\.\s*(\d+))?$/.exec(item) ?? [];
      const length = Number(last) - Number(first) + 1;
      if (!(length > 0 && length <= MOST_PARTITIONS)) {
        throw new InvalidArgumentError('Give numbers such as 7 or 1,5,3, or a rising range such as 2..9.');
      }
      return Array.from({ length }, (_, i) => Number(first) + i);
    }),
  );
}

function keys(text: string, earlier: readonly unknown[] = []): unknown[] {
  if (!text.trimStart().startsWith('[')) return [...earlier, ...commaList(text)];
  const items = jsonItems(text);
  if (!items) throw new InvalidArgumentError('Give keys between commas, or a JSON array such as [["eu",7],["us",9]].');
  return [...earlier, ...items];
}

function tokenRange(text: string): string[] {
  const tokens = commaList(text);
  if (tokens.length !== 2) throw new InvalidArgumentError('Give two tokens, such as --token-range=-42,77.');
  return tokens;
}

function columnTypes(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const pairs = commaList(text).map((item) => {
    const at = item.lastIndexOf('=');
    if (at < 1) throw new InvalidArgumentError('Give column=type, such as price=VARCHAR.');
    return [item.slice(0, at).trim(), item.slice(at + 1).trim()];
  });
  return { ...earlier, ...Object.fromEntries(pairs) };
}

type Flag = readonly [value: string, description: string, parse?: (text: string, earlier: never) => unknown];

const READ_FLAGS: Partial<Record<Parameter, Flag>> = {
  schema: ['<cql>', "CQL text, a CQL file, or 'headers' (default: discovered)"],
  table_name: ['<keyspace.table>', 'the table, where the source or the schema holds several'],
  backup: ['<name>', "a Medusa or Scylla Manager backup under the source, or 'latest'"],
  now: ['<time>', 'the clock for TTLs, in ISO 8601 (default: the start of the work)'],
  as_of: ['<time>', 'ignore later writes and deletions, and judge TTLs at this time'],
  keys: ['<keys>', 'only these partition keys: a,b or JSON such as [["eu",7]]', keys],
  token_range: ['<start,end>', 'only the tokens above start, up to end', tokenRange],
  partitions: ['<numbers>', 'only these numbered token ranges: 7 or 1,5,3 or 2..9', partitionNumbers],
  partition_count: ['<n>', "number this many equal token ranges (default: the source's own)", wholeNumber(1)],
  decimal_type: ['<type>', 'the SQL type of decimals (default: DECIMAL(38,19))'],
  varint_type: ['<type>', 'the SQL type of varints (default: DECIMAL(38,0))'],
  types: ['<column=type,...>', 'the SQL types of single columns', columnTypes],
  scalar_types: ['<cql=type,...>', 'the SQL type of every value of a CQL type, such as inet=BLOB', columnTypes],
  last_modified: ['<name>', "add a column with each row's newest write time"],
  writetime: ['<columns>', 'add <name>_writetime and <name>_ttl for these columns', commaList],
  dc: ['<name>', 'Sidecar: the data centre to read'],
  consistency: ['<level>', 'Sidecar: how many replicas to read (default: LOCAL_QUORUM)'],
  snapshot: ['<name>', 'Sidecar: read this snapshot'],
  create_snapshot: ['', 'Sidecar: take the snapshot that --snapshot names'],
  snapshot_ttl: ['<time>', 'Sidecar: when the nodes drop the snapshot (default: 2d)'],
  keep_snapshot: ['', 'Sidecar: leave the snapshot in place'],
  role: ['<name>', 'Sidecar: the role to act as'],
  tls: ['', 'Sidecar: use TLS, even with neither store'],
  keystore: ['<file>', 'Sidecar: the client certificate and key'],
  truststore: ['<file>', 'Sidecar: the certificates to trust'],
  max_attempts: ['<count>', 'Sidecar: attempts at each request (default: 10)', wholeNumber(1)],
  retry_delay: ['<seconds>', 'Sidecar: the first wait between attempts (default: 0.5)', positiveNumber],
  max_retry_delay: ['<seconds>', 'Sidecar: the longest wait between attempts (default: 60)', positiveNumber],
  request_timeout: ['<seconds>', 'Sidecar: how long a request may be silent (default: 30)', positiveNumber],
  timeout: ['<seconds>', 'Sidecar: how long a request is retried (default: 600)', positiveNumber],
  max_connections: ['<count>', 'Sidecar: connections to each node (default: 32)', wholeNumber(1)],
  max_mb_per_second: ['<number>', 'Sidecar: the most to read from each node', positiveNumber],
};

/** Adds a flag for each of these parameters of `read_sstables`: `--as-of` for `as_of`. */
export function addReadFlags(command: Command, parameters: readonly Parameter[] = READ_PARAMETERS): Command {
  for (const parameter of parameters) {
    const flag = READ_FLAGS[parameter];
    if (!flag) continue;
    const [value, description, parse] = flag;
    const option = command.createOption(`--${parameter.replaceAll('_', '-')} ${value}`.trim(), description);
    command.addOption(parse ? option.argParser(parse as (text: string, earlier: unknown) => unknown) : option);
  }
  return command;
}

/** The options that the flags of `addReadFlags` gave, or those of `names`. */
export function readOptions(flags: OptionValues, names: readonly string[] = READ_PARAMETERS): ReadOptions {
  const given = names.map((name) => [name, flags[name.replace(/_(.)/g, (_, letter) => letter.toUpperCase())]]);
  return Object.fromEntries(given.filter(([, value]) => value !== undefined));
}
