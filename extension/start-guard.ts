// The binding's `start` binds a statement again while it blocks the JavaScript thread, which is the one that a table
// function's bind has to run on. It would wait for ever.
import { type DuckDBPreparedStatement, DuckDBTypeId } from '@duckdb/node-api';
import { badArgument } from '../src/errors.js';
import { FUNCTIONS } from './functions/index.js';
import type { Session } from './session.js';
import { mayDefine } from './statements.js';

const CALL = new RegExp(`\\b(${FUNCTIONS.map(({ name }) => name).join('|')})"?\\s*\\(`, 'i');

/** One for each connection. */
export class StartGuard {
  /** A view or macro may call one of the functions. */
  #defined = false;

  constructor(private readonly session: Session) {}

  /** For each statement that runs. */
  note(sql: string): void {
    this.#defined ||= CALL.test(sql) && mayDefine(sql);
  }

  async prepare(sql: string, prepare: () => Promise<DuckDBPreparedStatement>): Promise<DuckDBPreparedStatement> {
    const before = this.session.binds;
    const prepared = await prepare();
    this.note(sql);
    // DuckDB may put off the whole bind until it has the parameters' values. Only the text can tell then.
    const putOff = prepared.parameterCount > 0 && prepared.columnCount > 0 && prepared.columnTypeId(0) === DuckDBTypeId.INVALID;
    if (this.session.binds !== before || (putOff && (this.#defined || CALL.test(sql)))) {
      prepared.start = prepared.startStream = () => {
        throw badArgument('start() and startStream() cannot run a query that reads SSTables. Use run() or stream().');
      };
    }
    return prepared;
  }
}
