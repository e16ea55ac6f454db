import { closeSync, openSync, statSync } from 'node:fs';
import { devNull } from 'node:os';
import { resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { addon } from '../base/addon/addon';
import { UserError } from '../base/errors';
import type { Ending } from '../model/outcome/endings';
import { edited, tracingEnvironment } from '../record/launch/environment';
import { whyNotRunnable } from '../record/launch/program';
import type { RunOptions } from './types';

const POLL_MS = 5;

/** A program whose tracer finds us by the variables of `collector`. The addon starts it: see native/addon/spawn.h. */
export class TracedProgram {
  readonly pid: number;
  readonly ended: Promise<Ending>;
  private ending?: Ending;

  constructor(
    command: readonly string[],
    { cwd, env = process.env, stdio = 'inherit' }: RunOptions,
    collector: Readonly<Record<string, string>>,
  ) {
    // Checked first, since `spawn` gives the same errno for a missing folder as for a missing program.
    if (cwd && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
      throw new UserError(`${cwd} is not a folder. Check the option cwd.`);
    const words = command.map(String);
    const variables = Object.entries(edited(env, tracingEnvironment(collector, []))).flatMap(
      ([name, value]) => (value === undefined ? [] : `${name}=${value}`),
    );
    if ([...words, ...variables].some((text) => text.includes('\0')))
      throw new UserError('the command or its environment has a NUL character. Remove it.');
    const nowhere = openSync(devNull, 'r+');
    try {
      this.pid = addon.spawn(words, variables, cwd || '.', descriptorsOf(stdio, nowhere));
    } finally {
      closeSync(nowhere);
    }
    const [name] = words;
    if (this.pid < 0)
      throw new UserError(whyNotRunnable(cwd && name.includes('/') ? resolve(cwd, name) : name, -this.pid));
    this.ended = this.waitForEnd();
  }

  kill(signal: string | number): void {
    if (!this.ending) process.kill(this.pid, signal);
  }

  private async waitForEnd(): Promise<Ending> {
    while (!this.ending) {
      await setTimeout(POLL_MS);
      this.ending = addon.reap(this.pid);
    }
    return this.ending;
  }
}

function descriptorsOf(stdio: NonNullable<RunOptions['stdio']>, nowhere: number): number[] {
  const streams = typeof stdio === 'string' ? [stdio, stdio, stdio] : stdio;
  return Array.from({ length: Math.max(3, streams.length) }, (_, fd) => {
    const stream = streams[fd] ?? 'inherit';
    if (typeof stream === 'number') return stream;
    if (stream === 'inherit' || stream === 'ignore') return stream === 'inherit' ? fd : nowhere;
    throw new UserError(`stdio cannot be ${stream}. Give 'inherit', 'ignore' or an open descriptor.`);
  });
}
