import { type ChildProcess, spawn } from 'node:child_process';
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
  const explained = (error: unknown): unknown => {
    const { errno } = error as NodeJS.ErrnoException;
    const path = cwd && name.includes('/') ? resolve(cwd, name) : name;
    return errno ? new UserError(whyNotRunnable(path, -errno)) : error;
  };
  try {
    const program = spawn(name, words, {
      cwd,
      env: edited(env, tracingEnvironment(collector, [])),
      stdio: typeof stdio === 'string' ? stdio : [...stdio],
    });
    const ended = new Promise<Ending>((resolve, reject) => {
      // Later errors are those of signals that could not be sent.
      program.on('error', (error) => program.pid ?? reject(explained(error)));
      program.on('exit', (status, signal) =>
        resolve(signal ? { signal: constants.signals[signal] } : { status: status ?? 0 }),
      );
    });
    return { program, ended };
  } catch (error) {
    throw explained(error);
  }
}
