import type { Trace } from '../model/trace';
import { withoutSecrets } from '../model/views/without-secrets';
import { CaptureBytes } from './header';
import { Journal, type JournalOptions } from './journal/journal';
import { readPacked } from './packed/read';

/** Opens a capture of either version. `options` are for a journal. */
export function openCapture(path: string, options: JournalOptions = {}): Trace {
  const bytes = new CaptureBytes(path);
  try {
    return withoutSecrets(bytes.version > 1 ? readPacked(bytes) : new Journal(bytes, options).finish());
  } catch (error) {
    bytes.close();
    throw error;
  }
}
