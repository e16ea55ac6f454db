// What became of the program's descendants that the collector did not hear from.
import { readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { addon, type Collector } from '../base/addon/addon';
import { readOrEmpty } from '../base/procfs';
import { OBSTACLES, type Stray } from '../model/outcome/strays';
import { isLeftOut } from './launch/environment';

/** Programs whose files do not tell what they will do: shells, interpreters, and those that start others. */
const RUNS_ANYTHING =
  /^((ba|da|a|z|k|mk|c|tc|fi)?sh|busybox|python|pypy|perl|ruby|node|julia|java|R|lua|tclsh|g?make|ninja|xargs|flock|watch|env|nohup|setsid|timeout|time|nice|taskset|numactl|stdbuf|unshare|setpriv)[\d.]*t?$/;

/** These end by themselves, a moment after the Python that started them. */
const PYTHON_HELPER = /\0-c\0from [\w.]+\.(resource_tracker|semaphore_tracker|forkserver) import main/;

/** The kernel turns a signal that ends a process into SIGKILL, the ninth bit, for each of its threads. */
const KILL_IS_PENDING = /^SigPnd:\t\w*[13579bdf]\w\w$/m;

/** As long as the collector gives a traced process to end. */
const DYING_MS = 200;
/** Short-lived processes could hand over to each other for ever. */
const MAX_CHASE_MS = 1000;
const NAP_MS = 10;
const MAX_SURVIVORS = 32;

/** `performance` would take a millisecond to load. */
const nowMs = (): number => 1000 * process.uptime();

/** A process chooses its own name, which must not reach the terminal with control characters. */
const withoutControls = (name: string): string => name.replace(/\p{C}/gu, '?');

/** The processes that reported that they cannot be traced. This closes the mailbox. */
export function straysOf(collector: Collector): Stray[] {
  return collector.strays().map(({ obstacle, pid, name }) => ({
    obstacle: OBSTACLES[obstacle],
    pid: pid || undefined,
    name: withoutControls(name),
  }));
}

/**
 * The processes that outlive the program, and may use the GPU. Call it while the collector runs, so that whatever ends
 * in the meantime is traced. It waits for traced processes too, since one may start another before it ends.
 */
export function survivorsOf(collector: Collector): Stray[] {
  const deadline = nowMs() + DYING_MS;
  for (;;) {
    const judged = addon.processesStartedWith(collector.environment().ROCPROF_TS_COLLECTOR).map(judge);
    const survivors = judged.filter((survivor) => typeof survivor === 'object');
    // One that has just ended may have left a child, which only another look finds.
    const isLate = nowMs() >= (survivors.length > 0 ? deadline : deadline + MAX_CHASE_MS);
    if (isLate || judged.every((survivor) => survivor === 'harmless'))
      return survivors.slice(0, MAX_SURVIVORS);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, NAP_MS);
  }
}

function judge(pid: number): Stray | 'ended' | 'harmless' {
  const folder = `/proc/${pid}`;
  const untraced = /(?:^|\0)ROCPROF_TS_UNTRACED=([^\0]*)/.exec(readOrEmpty(`${folder}/environ`))?.[1];
  if (isLeftOut(untraced) || PYTHON_HELPER.test(readOrEmpty(`${folder}/cmdline`))) return 'harmless';
  if (KILL_IS_PENDING.test(readOrEmpty(`${folder}/status`))) return 'ended';
  try {
    const path = readlinkSync(`${folder}/exe`);
    const program = basename(path).replace(/ \(deleted\)$/, '');
    const name = withoutControls(readOrEmpty(`${folder}/comm`).trimEnd());
    // Busybox is whatever its name says.
    const runsAnything = RUNS_ANYTHING.test(program === 'busybox' ? name : program);
    if (runsAnything || ['maps', 'exe'].some((file) => addon.namesRocm(`${folder}/${file}`)))
      return { obstacle: 'outlived', pid, name };
    // The files of one that ended or called exec meanwhile told nothing.
    return readlinkSync(`${folder}/exe`) === path ? 'harmless' : 'ended';
  } catch {
    return 'ended';
  }
}
