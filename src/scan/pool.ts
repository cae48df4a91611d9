// The process's scan workers. They start on first use, and never keep the process alive while nobody waits for them.
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { coreModule } from '../core/core.js';
import { messageOf } from '../errors.js';
import { entryScript, WORKER_OPTIONS } from '../remote/service.js';
import { sharedInteger, waitWhile } from '../wait.js';
import type { Reply, Request, WorkerData } from './protocol.js';
import type { Job } from './split-reader.js';

type Listener = (reply: Reply) => void;

/** A job on a worker. */
export interface Ticket {
  /** Lets the job go on, and gives its worker a used buffer to fill again. */
  credit(bytes: number, buffer?: ArrayBuffer): void;
  cancel(): void;
}

/** A worker that cannot start says so only through the event loop, which a blocked thread does not reach. */
const START_SECONDS = 20;

const replies = sharedInteger();
const threads: Thread[] = [];
const waiters: (() => void)[] = [];
let lastId = 0;

class Thread {
  readonly port: MessagePort;
  readonly listeners = new Map<number, Listener>();
  readonly #started = sharedInteger();
  #secondsWaited = 0;

  constructor() {
    const { port1, port2 } = new MessageChannel();
    const workerData: WorkerData = { port: port2, module: coreModule(), replies, started: this.#started };
    const worker = new Worker(entryScript('scan'), { ...WORKER_OPTIONS, workerData, transferList: [port2] });
    worker.on('error', (error) => this.#fail(error));
    worker.unref();
    this.port = port1.on('message', (reply: Reply) => this.deliver(reply));
    if (waiters.length === 0) this.port.unref();
  }

  #fail(error: unknown): void {
    if (threads.includes(this)) threads.splice(threads.indexOf(this), 1);
    const cause = `A worker thread failed: ${messageOf(error)}. Check the limits on memory, threads and open files (ulimit -n).`;
    for (const id of [...this.listeners.keys()]) this.deliver({ id, error: { kind: 'unsupported', message: cause } });
  }

  /** After a second with no reply. Fails its jobs if it should have started long ago, and gives whether it did so. */
  failIfNotStarted(): boolean {
    if (Atomics.load(this.#started, 0) || ++this.#secondsWaited < START_SECONDS) return false;
    this.#fail('it did not start');
    return true;
  }

  deliver(reply: Reply): void {
    const listener = this.listeners.get(reply.id);
    if ('error' in reply || !reply.step.checkpoint) this.listeners.delete(reply.id);
    listener?.(reply);
    wake();
  }

  send(request: Request, buffer?: ArrayBuffer): void {
    this.port.postMessage(request, buffer ? [buffer] : []);
  }
}

export const hasWorkers = (): boolean => threads.length > 0;

/** Starts workers ahead of their first job. */
export function warmUp(count: number): void {
  while (threads.length < count) threads.push(new Thread());
}

/** Runs a job on the least busy worker, or on a new one if all are busy and there are fewer than `limit`. */
export function submit(job: Job, credit: number, limit: number, listener: Listener): Ticket {
  if (threads.length < limit && threads.every(({ listeners }) => listeners.size > 0)) threads.push(new Thread());
  const thread = threads.reduce((best, each) => (each.listeners.size < best.listeners.size ? each : best));
  const id = ++lastId;
  thread.listeners.set(id, listener);
  thread.send({ type: 'start', id, job, credit });
  return {
    credit: (bytes, buffer) => thread.send({ type: 'credit', id, credit: bytes, buffer }, buffer),
    cancel() {
      if (thread.listeners.delete(id)) thread.send({ type: 'cancel', id });
    },
  };
}

/** Delivers the replies that have come, and gives whether there were any. */
export function receive(): boolean {
  let any = false;
  for (const thread of threads) {
    for (let next = receiveMessageOnPort(thread.port); next; next = receiveMessageOnPort(thread.port)) {
      thread.deliver(next.message);
      any = true;
    }
  }
  return any;
}

/** Blocks until some reply has been delivered. From the time `watchFrom` on, Ctrl-C ends the wait. */
export function awaitReplySync(watchFrom: number): void {
  for (let seen = Atomics.load(replies, 0); !receive(); seen = Atomics.load(replies, 0)) {
    const unwatched = watchFrom - performance.now();
    if (unwatched > 0) Atomics.wait(replies, 0, seen, unwatched);
    else {
      waitWhile(replies, 0, seen, 1000);
      if (Atomics.load(replies, 0) === seen && threads.some((thread) => thread.failIfNotStarted())) return;
    }
  }
}

/** Resolves once some reply has been delivered, or `wake` is called. */
export function awaitReply(): Promise<void> {
  for (const { port } of threads) port.ref();
  return new Promise((resolve) => waiters.push(resolve));
}

export function wake(): void {
  if (waiters.length > 0) for (const { port } of threads) port.unref();
  for (const resolve of waiters.splice(0)) resolve();
}
