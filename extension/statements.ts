import { badArgument } from '../src/errors.js';

/** A token of SQL text. Spaces and comments are not tokens, except a comment that is never closed. */
export interface SqlToken {
  /** `open` is a string, quoted name or comment whose end is missing; it takes the rest of the text. */
  readonly kind: 'word' | 'string' | 'name' | 'symbol' | 'open';
  readonly text: string;
  readonly start: number;
}

const TOKEN =
  /\s+|--[^\r\n]*|(?<opening>\/\*|[eE]?'|"|\$(?:[A-Za-z_\P{ASCII}][\w\P{ASCII}]*)?\$)|(?<word>(?:[\w$]|[^\s\p{ASCII}])+)|(?<symbol>.)/suy;

/** The position after the end of the string, name or comment that `opening` began before `from`, or -1. */
function closingOf(sql: string, opening: string, from: number): number {
  if (opening.startsWith('$')) {
    const at = sql.indexOf(opening, from);
    return at < 0 ? at : at + opening.length;
  }
  const marks = opening === '/*' ? /\/\*|\*\//g : opening === '"' ? /""?/g : opening === "'" ? /''?/g : /\\.|''?/gs;
  marks.lastIndex = from;
  let depth = 1;
  for (let mark = marks.exec(sql); mark; mark = marks.exec(sql)) {
    if (mark[0] === '/*') depth++;
    else if ((mark[0] === '*/' || mark[0].length === 1) && --depth === 0) return marks.lastIndex;
  }
  return -1;
}

/** Cuts SQL into tokens by DuckDB's rules for strings, quoted names and comments. */
export function* sqlTokens(sql: string): Generator<SqlToken> {
  for (let start = 0, end = 0; start < sql.length; start = end) {
    TOKEN.lastIndex = start;
    const { opening, word, symbol } = TOKEN.exec(sql)!.groups!;
    end = opening ? closingOf(sql, opening, TOKEN.lastIndex) : TOKEN.lastIndex;
    if (end < 0) return yield { kind: 'open', text: sql.slice(start), start };
    if (word || symbol) yield { kind: word ? 'word' : 'symbol', text: (word ?? symbol)!, start };
    else if (opening && opening !== '/*') yield { kind: opening === '"' ? 'name' : 'string', text: sql.slice(start, end), start };
  }
}

/** The statements of a script, without semicolons or the comments around them. `complete` is false if the last has no semicolon. */
export function splitStatements(sql: string): { statements: string[]; complete: boolean } {
  // DuckDB would take it for the end of the text, and run what comes before.
  if (sql.includes('\0')) {
    const line = sql.slice(0, sql.indexOf('\0')).split('\n').length;
    throw badArgument(`Line ${line} of the SQL has a NUL character. Remove it, or in a string write chr(0).`);
  }
  const statements: string[] = [];
  let start = -1;
  let end = 0;
  for (const token of sqlTokens(sql)) {
    if (token.text !== ';') {
      if (start < 0) start = token.start;
      end = token.start + token.text.length;
    } else if (start >= 0) {
      statements.push(sql.slice(start, end));
      start = -1;
    }
  }
  if (start >= 0) statements.push(sql.slice(start, end));
  return { statements, complete: start < 0 };
}

/** A statement's first token, in upper case. */
export const firstWord = (statement: string): string => sqlTokens(statement).next().value?.text.toUpperCase() ?? '';

/** Whether it may define a query that later ones use by name. */
export const mayDefine = (sql: string): boolean => /\b(view|macro|function|prepare)\s/i.test(sql);
