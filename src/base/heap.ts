// A module of its own, so that only a large trace pays for loading `node:v8`.
import { setFlagsFromString } from 'node:v8';

/** From now on, V8 collects garbage once the heap is a quarter larger than what was last alive. */
export function growHeapSlowly(): void {
  setFlagsFromString('--heap-growing-percent=25');
}
