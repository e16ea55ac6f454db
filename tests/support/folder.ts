// A folder that several runs and commands write in, one after the other.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect } from 'vitest';
import { buildApp } from './apps.js';
import { isRunFile, type Run, type RunOptions, rocprofTs, untraced } from './run.js';
import { tempFolder } from './temp.js';

export class Folder {
  readonly path = tempFolder();

  /** Traces a shell script, in which `ranges N` is a process that makes so many. `before` starts rocprof-ts. */
  async trace(flags: string, script: string, env?: RunOptions['env'], before: string[] = []): Promise<Run> {
    const app = await buildApp('paced_ranges', { link: ['roctx'] });
    const command = ['sh', '-c', script.replaceAll('ranges', '"$0"'), app];
    const words = ['--marker-trace', ...flags.split(' ').filter(Boolean), '--', ...command];
    return untraced([...before, rocprofTs, ...words], { cwd: this.path, env });
  }

  /** A launcher for each of `ranks`, in turn. */
  async job(flags: string, size: number, count: number, ranks = [...Array(size).keys()], env = {}) {
    for (const rank of ranks)
      await this.trace(flags, `ranges ${count}`, { RANK: `${rank}`, WORLD_SIZE: `${size}`, ...env });
  }

  /** A subcommand, through a shell that expands its words. */
  async cli(words: string, status = 0): Promise<Run> {
    const run = await untraced(['sh', '-c', `"$0" ${words}`, rocprofTs], { cwd: this.path });
    expect(run.exitCode, run.stderr).toBe(status);
    return run;
  }

  /** What `report` finds, and its notes. */
  async read(inputs = '.') {
    const { stdout, stderr } = await this.cli(`report ${inputs} --json`);
    const { records, runs, complete } = JSON.parse(stdout);
    return { records, runs, complete, notes: stderr };
  }

  /** With the run files. */
  files(): string[] {
    return readdirSync(this.path, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(this.path, join(entry.parentPath, entry.name)))
      .sort();
  }

  /** A hash of each file but the run files. */
  contents(): Record<string, string> {
    const hashOf = (name: string) =>
      createHash('sha1')
        .update(readFileSync(join(this.path, name)))
        .digest('hex');
    return Object.fromEntries(
      this.files().flatMap((name) => (isRunFile(name) ? [] : [[name, hashOf(name)]])),
    );
  }

  /** Leaves the files as 0.1.0 would have. */
  removeRunFiles(): void {
    for (const name of this.files().filter(isRunFile)) rmSync(join(this.path, name));
  }
}
