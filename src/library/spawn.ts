import type { ChildProcess } from 'node:child_process';
import { statSync } from 'node:fs';
import { constants } from 'node:os';
import { resolve } from 'node:path';
import { UserError } from '../base/errors';
import type { Ending } from '../model/endings';
import { edited, tracingEnvironment } from '../record/launch/environment';
import { whyNotRunnable } from '../record/launch/program';
import type { RunOptions } from './types';

/** Starts a program whose tracer finds us by the variables of `collector`. `ended` rejects if it cannot start. */
export function spawnTraced(
  [name, ...words]: readonly string[],
  { cwd, env = process.env, stdio = 'inherit' }: RunOptions,
  collector: Readonly<Record<string, string>>,
): { program: ChildProcess; ended: Promise<Ending> } {
  // Node blames the program for this.
  if (cwd && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new UserError(`${cwd} is not a folder. Check the option cwd.`);
  // Loaded here, so that a script that only reads traces does not pay for it.
  const { execa }: typeof import('execa') = require('execa');
  const program = execa(name, words, {
    cwd,
    env: edited(env, tracingEnvironment(collector, [])),
    extendEnv: false,
    stdio: stdio as 'inherit',
    reject: false,
    // The program gets no signal but those that the caller sends.
    cleanup: false,
    forceKillAfterDelay: false,
  });
  const ended = program.then(({ signal, exitCode, cause }): Ending => {
    if (program.pid) return signal ? { signal: constants.signals[signal] } : { status: exitCode ?? 0 };
    const { errno } = cause as NodeJS.ErrnoException;
    const path = cwd && name.includes('/') ? resolve(cwd, name) : name;
    throw errno ? new UserError(whyNotRunnable(path, -errno)) : cause;
  });
  return { program, ended };
}
