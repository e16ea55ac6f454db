// Runs a program through the library, with a GPU.
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { TracedRun, type TraceEvent } from '../../src/library/index.js';
import { readGpuLog } from './gpu-log.js';
import { gpuEnvironment } from './machine.js';
import { tempFolder } from './temp.js';

export function newRun(command: string[], env: Record<string, string> = {}) {
  const folder = tempFolder();
  const [output, log] = [join(folder, 'stdout'), join(folder, 'gpu.jsonl')];
  writeFileSync(log, '');
  const fd = openSync(output, 'w');
  const run = new TracedRun(command, {
    cwd: folder,
    env: { ...process.env, ...gpuEnvironment(), VGPU_LOG: log, ...env },
    stdio: ['ignore', fd, 'inherit'],
  });
  onTestFinished(() => {
    run.kill('SIGKILL');
    closeSync(fd);
  });
  return { run, folder, stdout: () => readFileSync(output, 'utf8'), gpuLog: () => readGpuLog(log) };
}

/** Every event of `kinds` in a run that succeeds. */
export async function eventsOf(kinds: string[], command: string[], env?: Record<string, string>) {
  const { run, ...rest } = newRun(command, env);
  const events: TraceEvent[] = [];
  for (const kind of kinds) run.subscribe(kind, (event) => events.push(event));
  const { exitCode } = await run.start();
  if (exitCode !== 0) throw new Error(`${command[0]} ended with ${exitCode}`);
  return { events, ...rest };
}

export const steps = (events: TraceEvent[]) => events.map(({ phase, operation }) => `${phase} ${operation}`);
export const around = (...operations: string[]) =>
  operations.flatMap((name) => [`enter ${name}`, `exit ${name}`]);
