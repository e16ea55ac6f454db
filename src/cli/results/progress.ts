import type { Progress } from '../../formats/write';
import { toStderr } from '../console';

const QUIET_MS = 500;
const REDRAW_MS = 100;
const WIDTH = 30;
const CLEAR_LINE = '\r\x1b[K';

/** Loads `node:tty` on demand. That takes 3 ms, and only a long export asks. */
function isatty(fd: number): boolean {
  return require('node:tty').isatty(fd);
}

/**
 * A bar on a terminal, once an export has lasted long enough to wonder about; nothing in a log. It draws
 * when told, since a writer holds the thread and no timer would fire.
 */
export function progressBar(wanted: boolean): Progress {
  if (!wanted || process.env.TERM === 'dumb') return { show() {}, hide() {} };
  let nextDraw = Date.now() + QUIET_MS;
  let visible = false;
  return {
    show(fraction) {
      if (Date.now() < nextDraw) return;
      nextDraw = Date.now() + REDRAW_MS;
      visible = isatty(2);
      if (!visible) return;
      const bar = '#'.repeat(Math.floor(fraction * WIDTH)).padEnd(WIDTH, '.');
      // The last record being read is not yet the last byte being written.
      toStderr(`${CLEAR_LINE}rocprof-ts: writing [${bar}] ${Math.min(99, Math.floor(fraction * 100))}%`);
    },
    hide() {
      if (visible) toStderr(CLEAR_LINE);
      visible = false;
    },
  };
}
