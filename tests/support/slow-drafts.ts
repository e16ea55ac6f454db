import { buildApp } from './apps.js';
import { PATIENCE_MS } from './patience.js';
import { withPreloadedNode } from './preloaded-node.js';

/** For so long after the program's end, a signal counts as an echo of the one that ended it. */
export const ECHO_MS = 100;

/** The path of a rocprof-ts that is held up before each output gets its name: by default, until it is killed. */
export async function withSlowDrafts(stallMs = PATIENCE_MS): Promise<string> {
  return withPreloadedNode(await buildApp('slow_drafts', { shared: true }), `STALL_MS=${stallMs}`);
}
