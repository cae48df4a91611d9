// Lets synchronous code in any thread wait for asynchronous I/O, which one thread (io-worker.ts) does for the process.
//
// Running DuckDB queries can hold every thread of libuv's pool while their callbacks wait here. So nothing on the
// I/O thread may use that pool: no `import()`, asynchronous `fs` or `zlib`, or `dns.lookup`. helper.ts runs such work.
import {
  BroadcastChannel,
  getEnvironmentData,
  type MessagePort,
  receiveMessageOnPort,
  SHARE_ENV,
  setEnvironmentData,
  threadId,
  Worker,
} from 'node:worker_threads';
import { fromErrorData, SSTableError } from '../errors.js';
import { sharedInteger, waitWhile } from '../wait.js';
import { BUFFER_SIZE, type Call, channelName, type Hello, type Notice, type Reply } from './protocol.js';
import { entryScript, WORKER_OPTIONS } from './service.js';

const START_TIMEOUT_MS = 60_000;

// The id of the I/O thread, which workers inherit. Only their ancestor publishes one, since a thread ends with its parent.
const inherited = getEnvironmentData('sstable-sql/io') as Int32Array | undefined;
const published = inherited ?? sharedInteger();
setEnvironmentData('sstable-sql/io', published);

function awaitStart(flag: Int32Array): void {
  waitWhile(flag, 0, 0, START_TIMEOUT_MS);
  if (Atomics.load(flag, 0) === 0) throw new SSTableError('io', 'The thread for remote reads did not start.');
}

function startIoThread(): number {
  const started = sharedInteger();
  const worker = new Worker(entryScript('io'), { ...WORKER_OPTIONS, env: SHARE_ENV, workerData: started });
  worker.unref();
  awaitStart(started);
  if (!inherited) Atomics.store(published, 0, worker.threadId);
  return worker.threadId;
}

class Bridge {
  /** Holds the bytes of the latest `read`. */
  readonly buffer = new Uint8Array(new SharedArrayBuffer(BUFFER_SIZE));
  private readonly wakeups = sharedInteger();
  private readonly channel: BroadcastChannel;
  private lastId = 0;

  constructor() {
    const ioThread = Atomics.load(published, 0) || startIoThread();
    this.channel = new BroadcastChannel(channelName(ioThread, threadId, Math.random())).unref();
    const lobby = new BroadcastChannel(channelName(ioThread));
    lobby.postMessage({ channel: this.channel.name, wakeups: this.wakeups, buffer: this.buffer.buffer } satisfies Hello);
    lobby.close();
    awaitStart(this.wakeups);
  }

  notify(notice: Notice): void {
    this.channel.postMessage(notice);
  }

  call(call: Call): unknown {
    const id = ++this.lastId;
    this.channel.postMessage({ ...call, id });
    for (;;) {
      const seen = Atomics.load(this.wakeups, 0);
      const reply: Reply | undefined = receiveMessageOnPort(this.channel as unknown as MessagePort)?.message;
      if (reply?.id === id) {
        if (reply.error) throw fromErrorData(reply.error);
        return reply.value;
      }
      try {
        if (!reply) waitWhile(this.wakeups, 0, seen);
      } catch (interruption) {
        this.notify({ type: 'cancel' });
        throw interruption;
      }
    }
  }
}

let instance: Bridge | undefined;

/** This thread's link to the I/O thread, which starts on first use. */
export function bridge(): Bridge {
  instance ??= new Bridge();
  return instance;
}

type Method = (input: never, signal: AbortSignal) => unknown;

/** Calls a function `(input, signal)` that a service's module exports. Input and result are plain data. */
export type ServiceCall<Module, Async extends boolean = false> = <Name extends keyof Module & string>(
  method: Name,
  input: Module[Name] extends Method ? Parameters<Module[Name]>[0] : never,
) => Module[Name] extends Method
  ? Async extends true
    ? Promise<Awaited<ReturnType<Module[Name]>>>
    : Awaited<ReturnType<Module[Name]>>
  : never;

/** Synchronous calls of `<service>-worker.ts`, which runs on the I/O thread. `Module` is `typeof import()` of it. */
export const remoteService = <Module>(service: string): ServiceCall<Module> =>
  ((method: string, input: unknown) => bridge().call({ type: 'call', service, method, input })) as ServiceCall<Module>;
