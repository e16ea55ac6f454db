// Random process trees for tests/apps/tree.c, and what must be true of their verdicts.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { manifestIn, rowsOf, UNDER_ONE_NAME } from '../process-trees.js';
import { trace } from '../run.js';
import { tempFolder } from '../temp.js';

const { SIGTERM, SIGINT, SIGHUP, SIGKILL, SIGSEGV, SIGABRT } = constants.signals;

const EXECS =
  'execv execvp execl execlp execle execve execvpe fexecve execveat SYS_execve SYS_execveat env'.split(' ');
const STARTS = ['fork', '_Fork', 'SYS_fork', 'vfork', 'posix_spawn', 'posix_spawnp'];
const THROUGH_SHELL = ['system', 'popen'];
const CHANGES = [
  'clearenv -',
  'preload libm.so.6',
  'miss -',
  ...['LD_PRELOAD', 'ROCPROF_TS_COLLECTOR', 'ROCPROF_TS_EDITS'].map((name) => `unsetenv ${name}`),
];
const MAX_NODES = 10;

/** A node is what one process does until it ends or execs. */
class Tree {
  readonly nodes: string[] = [];
  /** A process crashes or gets SIGKILL, with calls in the trace. */
  crashes = false;
  /** A process leaves the IPC namespace, or is not waited for. */
  mayLose = false;
  private readonly draws: number[];

  constructor(seed: number) {
    this.draws = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 1000 });
    this.addNode();
  }

  private below(limit: number): number {
    return (this.draws.pop() as number) % limit;
  }

  private pick<T>(choices: readonly T[]): T {
    return choices[this.below(choices.length)];
  }

  private hasRoom(): boolean {
    return this.nodes.length < MAX_NODES;
  }

  /** With `idleFile`, the process ends by making that file and waiting for a signal. */
  private addNode(idleFile?: string): number {
    const node = this.nodes.push('') - 1;
    const steps: string[] = [];
    const mark = () => steps.push(`mark - ${1 + this.below(20)}`);
    if (node === 0 || this.below(3)) mark();
    for (let children = this.below(3) + Number(node === 0); children > 0 && this.hasRoom(); children--) {
      if (this.below(2)) steps.push(`${this.pick(CHANGES)} 0`);
      steps.push(...this.childSteps());
      if (this.below(2)) mark();
    }
    const leavesOrphans = steps.some((step) => step.startsWith('start')) && this.below(16) === 0;
    this.mayLose ||= leavesOrphans;
    if (!leavesOrphans) steps.push('wait - 0');
    if (this.below(10) === 0) steps.push(`nap - ${this.below(30_000)}`);
    this.nodes[node] = [...steps, ...this.lastSteps(idleFile)].join(' ');
    return node;
  }

  private childSteps(): string[] {
    if (this.below(4)) return [`start ${this.pick([...STARTS, ...THROUGH_SHELL])} ${this.addNode()}`];
    const file = `idle${this.nodes.length}`;
    const signal = this.below(12) ? this.pick([SIGTERM, SIGINT, SIGHUP]) : SIGKILL;
    this.crashes ||= signal === SIGKILL;
    return [`start ${this.pick(STARTS)} ${this.addNode(file)}`, `stop ${file} ${signal}`];
  }

  private lastSteps(idleFile?: string): string[] {
    if (this.hasRoom() && this.below(3) === 0) {
      const way = this.below(20) ? this.pick(EXECS) : 'unshare';
      this.mayLose ||= way === 'unshare';
      return [`${this.pick(CHANGES)} 0`, `become ${way} ${this.addNode(idleFile)}`];
    }
    if (idleFile) return ['mark - 1', `idle ${idleFile} 0`];
    if (this.below(30)) return [`${this.pick(['exit', '_exit', 'quick_exit'])} - ${this.below(3)}`];
    this.crashes = true;
    return ['mark - 1', `raise - ${this.pick([SIGKILL, SIGSEGV, SIGABRT])}`];
  }
}

/** Traces the tree of that seed with `program`, which is tests/apps/tree.c. */
export async function checkTree(program: string, seed: number): Promise<void> {
  const { nodes, crashes, mayLose } = new Tree(seed);
  const cwd = tempFolder();
  writeFileSync(join(cwd, 'plan'), `${nodes.join('\n')}\n`);
  // Every process holds stdout, so this also waits for those that outlive the run.
  const run = await trace(['--marker-trace', ...UNDER_ONE_NAME], [program, '0'], { cwd });
  const story = `seed ${seed}\n${nodes.join('\n')}\n${run.stderr}`;
  const { complete, processes } = manifestIn(run);
  const logged = readFileSync(join(cwd, 'log'), 'utf8').trimEnd().split('\n');
  const traced = processes.flatMap((process) => rowsOf(run, process, 'marker_api_trace'));
  expect(run.stderr, story).not.toContain('tree: ');
  if (complete || !mayLose) expect(traced.map((row) => row.Function).sort(), story).toEqual(logged.sort());
  if (crashes || !mayLose) expect(complete, story).toBe(!crashes);
  rmSync(cwd, { recursive: true });
}
