// A SIGINT listener cannot run while its thread waits. So, from the first wait on, a thread (interrupt-worker.ts) takes
// the signal in the listeners' place: a wait then ends with an error, and the listeners run once the stack has unwound.
// With no listener, Ctrl-C ends the process as usual.
import { isMainThread, Worker } from 'node:worker_threads';
import { SSTableError } from './errors.js';
import { entryScript, WORKER_OPTIONS } from './remote/service.js';

const CHECK_MS = 50;

/** One that threads can wait on. */
export const sharedInteger = (): Int32Array => new Int32Array(new SharedArrayBuffer(4));

/** The count of signals that the thread has caught, and of the times that it has been asked to take the signal again. */
export interface InterruptCounts {
  readonly caught: Int32Array;
  readonly asked: Int32Array;
}

let counts: InterruptCounts | undefined;
let watching = false;
let handled = 0;

/** Whether there is a signal that nobody has been told of. If so, the listeners are told. */
function takeSignal(): boolean {
  if (!counts || Atomics.load(counts.caught, 0) === handled) return false;
  handled++;
  process.nextTick(() => {
    if (process.emit('SIGINT', 'SIGINT')) return;
    // Removing the last listener restores the default action.
    process.on('SIGINT', Boolean).off('SIGINT', Boolean).kill(process.pid, 'SIGINT');
  });
  return true;
}

/** Has the thread take SIGINT, if there are listeners. Until it has started, they get the signal as usual. */
function watchInterrupts(): void {
  if (watching || !isMainThread || process.listenerCount('SIGINT') === 0) return;
  watching = true;
  if (counts) {
    Atomics.add(counts.asked, 0, 1);
    Atomics.notify(counts.asked, 0);
    return;
  }
  counts = { caught: sharedInteger(), asked: sharedInteger() };
  new Worker(entryScript('interrupt'), { ...WORKER_OPTIONS, workerData: counts }).on('message', takeSignal).unref();
  // Node takes the signal back when its last listener goes.
  process.on('removeListener', (event) => {
    if (event === 'SIGINT' && process.listenerCount('SIGINT') === 0) watching = false;
  });
}

/** `Atomics.wait`, which Ctrl-C ends with an `interrupted` error. */
export function waitWhile(array: Int32Array, index: number, value: number, timeout = Number.POSITIVE_INFINITY): void {
  watchInterrupts();
  const slice = counts ? CHECK_MS : timeout;
  for (let waited = 0; waited < timeout; waited += slice) {
    if (takeSignal()) throw new SSTableError('interrupted', 'Interrupted.');
    if (Atomics.wait(array, index, value, slice) !== 'timed-out') return;
  }
}
