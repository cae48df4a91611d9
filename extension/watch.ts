// Watches the queries of a connection, to give each one clock and to stop its scans when it ends, as after a LIMIT.
import type { DuckDBConnection, DuckDBPreparedStatement, DuckDBResult } from '@duckdb/node-api';
import { orderKeeper } from './keep-order.js';
import { prepareRewritten, rewriter } from './pushdown/index.js';
import type { Session } from './session.js';
import { StartGuard } from './start-guard.js';

type Method = (...parameters: never[]) => unknown;
type Around<M extends Method> = (original: M, ...parameters: Parameters<M>) => ReturnType<M>;

/** Replaces a method of one object. */
export function wrap<K extends string, T extends Record<K, Method>>(object: T, name: K, around: Around<T[K]>): void {
  const original = object[name].bind(object) as T[K];
  object[name] = ((...parameters: Parameters<T[K]>) => around(original, ...parameters)) as T[K];
}

export function watch(connection: DuckDBConnection, session: Session): void {
  const runUnwatched = connection.run.bind(connection);
  const rewrite = rewriter(runUnwatched);
  const keepOrder = orderKeeper(runUnwatched);
  const startGuard = new StartGuard(session);
  let queue: Promise<unknown> = Promise.resolve();
  let threadsMayHaveChanged = false;

  /** DuckDB runs a connection's queries one at a time anyway. Here they wait without holding one of libuv's four threads. */
  function inTurn<T>(sql: string, execute: () => Promise<T>): Promise<T> {
    const result = queue.then(async () => {
      if (threadsMayHaveChanged) session.threads = await readThreads(runUnwatched);
      threadsMayHaveChanged = /\b(set|reset|pragma)\b[^;]*threads/i.test(sql);
      startGuard.note(sql);
      await keepOrder(sql);
      session.queryStarts();
      return execute();
    });
    queue = result.catch(() => {});
    return result;
  }

  /** A query can fail because another's result is still open, so it may stop only the scans that it started itself. */
  async function stoppingScans<T>(execute: () => Promise<T>, ends: boolean): Promise<T> {
    const before = session.scans;
    try {
      const result = await execute();
      if (ends) session.stopScans();
      return result;
    } catch (error) {
      for (const running of session.scans) if (!before.includes(running)) session.stop(running);
      throw error;
    }
  }

  const run = <T>(sql: string, execute: () => Promise<T>) => inTurn(sql, () => stoppingScans(execute, true));
  const stream = (sql: string, execute: () => Promise<DuckDBResult>) =>
    inTurn(sql, async () => stopScansAtEnd(await session.sharingBinds(() => stoppingScans(execute, false)), session));

  function watchPrepared(prepared: DuckDBPreparedStatement, sql: string): DuckDBPreparedStatement {
    wrap(prepared, 'run', (original) => run(sql, original));
    wrap(prepared, 'stream', (original) => stream(sql, original));
    for (const method of ['start', 'startStream'] as const) {
      wrap(prepared, method, (original) => {
        session.queryStarts();
        return original();
      });
    }
    return prepared;
  }

  wrap(connection, 'extractStatements', async (original, sql) => {
    const statements = await original(sql);
    wrap(statements, 'prepare', (prepare, index) => startGuard.prepare(sql, () => prepare(index)));
    return statements;
  });
  wrap(connection, 'run', (original, sql, ...rest) => run(sql, async () => original(await rewrite(sql), ...rest)));
  wrap(connection, 'stream', (original, sql, ...rest) => stream(sql, async () => original(await rewrite(sql), ...rest)));
  wrap(connection, 'start', (original, sql, ...rest) => inTurn(sql, async () => original(await rewrite(sql), ...rest)));
  wrap(connection, 'startStream', (original, sql, ...rest) => inTurn(sql, async () => original(await rewrite(sql), ...rest)));
  wrap(connection, 'prepare', (original, sql) =>
    startGuard.prepare(sql, async () => watchPrepared(await prepareRewritten(original, rewrite, sql), sql)),
  );
  wrap(connection, 'interrupt', (original) => {
    session.interrupted = true;
    original();
  });
  wrap(connection, 'disconnectSync', (original) => {
    session.stopScans();
    original();
  });
}

export async function readThreads(run: DuckDBConnection['run']): Promise<number> {
  return Number((await (await run("SELECT current_setting('threads')")).getRows())[0]![0]);
}

function stopScansAtEnd(result: DuckDBResult, session: Session): DuckDBResult {
  const generation = session.generation;
  const stop = () => {
    if (session.generation === generation) session.stopScans();
  };
  wrap(result, 'fetchChunk', async (original) => {
    const chunk = await original().catch((error) => {
      stop();
      throw error;
    });
    if (!chunk?.rowCount) stop();
    return chunk;
  });
  wrap(result, 'closeSync', (original) => {
    original();
    stop();
  });
  return result;
}
