import { openCapture } from '../capture/open';
import type { Trace } from '../model/trace';

/** Opens a saved trace in any format that has a reader. */
export function openTrace(path: string): Trace {
  return openCapture(path);
}
