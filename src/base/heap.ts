// Tunes V8's memory. This is a module of its own, so that only a large trace pays for loading `node:v8` and
// `node:inspector`.
import { Session } from 'node:inspector/promises';
import { setFlagsFromString } from 'node:v8';
import { addon } from './addon/addon';

/** From now on, V8 collects garbage once the heap is a quarter larger than what was last alive. */
export function growHeapSlowly(): void {
  setFlagsFromString('--heap-growing-percent=25');
}

/** Collects all garbage now, and gives its pages back to the system. Only the inspector offers that. */
export async function shrinkHeap(): Promise<void> {
  const session = new Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  session.disconnect();
}

/** From now on, V8 compiles each loop once, and smaller. For many short passes, more would cost more than it saves. */
export function compileLess(): void {
  setFlagsFromString('--max-inlined-bytecode-size-cumulative=400 --no-turbo-loop-peeling --no-use-osr');
}

/** Lets worker threads free their dead buffers promptly. Threads that start from now on can call `gc`. */
export function keepThreadsSmall(): void {
  setFlagsFromString('--expose-gc');
  addon.mapLargeBuffers();
}
