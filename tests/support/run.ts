// Runs a program as a user would: under bin/rocprof-ts or alone, in a fresh folder, with a GPU.
import { readdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { execa, type Options, type ResultPromise } from 'execa';
import { afterAll } from 'vitest';
import { projectRoot } from '../setup/cache.mjs';
import { type CsvRow, readCsv } from './csv.js';
import { type GpuOperation, readGpuLog } from './gpu-log.js';
import { findRuntime, gpuEnvironment, isPhysicalGpu, type RuntimeChoice } from './machine.js';
import { tempFolder } from './temp.js';

export const rocprofTs = join(projectRoot, 'bin/rocprof-ts');

export const isRunFile = (name: string) => name.endsWith('_run.info');

export interface RunOptions {
  /** Its libamdhip64 is named in HIP_LIBRARY, for programs that load HIP themselves. */
  runtime?: RuntimeChoice;
  /** Added to ours. An LD_PRELOAD here goes in front of the virtual GPU. */
  env?: Record<string, string | undefined>;
  /** Default: a fresh, empty folder. */
  cwd?: string;
  /** Standard input, which is otherwise empty. */
  input?: string;
}

export interface Run {
  exitCode: number | undefined;
  signal: string | undefined;
  stdout: string;
  /** Without the line that `heldUp` has, since a loaded host can add that to any run. */
  stderr: string;
  heldUp?: string;
  folder: string;
  /** Every file below `folder` but the run files, relative to it and sorted. */
  files(): string[];
  /** The path of the one file whose name ends so. */
  file(ending: string): string;
  /** The rows of the one file whose name ends in `<kind>.csv`, such as `hip_api_trace`. */
  csv(kind: string): CsvRow[];
  /** What the virtual GPU did. Throws on a physical GPU. */
  gpuLog(): GpuOperation[];
}

export interface Running {
  /** Leads a process group of its own, so `process.kill(-subprocess.pid, …)` acts like a terminal. */
  subprocess: ResultPromise<Options>;
  folder: string;
  /** Gives stdout so far, once it contains `text`. */
  printed(text: string): Promise<string>;
  finished: Promise<Run>;
}

/** `rocprof-ts <flags> -- <command>`. A failure is a result to assert on, not an exception. */
export function trace(flags: string[], command: string[], options?: RunOptions): Promise<Run> {
  return startTrace(flags, command, options).finished;
}

/** The same without the tracer. Also for other uses of the CLI: `untraced([rocprofTs, '--help'])`. */
export function untraced(command: string[], options?: RunOptions): Promise<Run> {
  return start(command, options).finished;
}

export function startTrace(flags: string[], command: string[], options?: RunOptions): Running {
  return start([rocprofTs, ...flags, '--', ...command], options);
}

/** The same command, which first links its run's journal, so that it stays as `file('.journal')`. */
export function keepingJournal(command: string[]): string[] {
  return ['sh', '-c', 'ln ./*.capture run.journal && exec "$@"', 'sh', ...command];
}

/** Debian's ROCr counts at exit the signals that HIP itself leaves, traced or not. */
export const LEAK_WARNING = /^Warning: Resource leak detected .*\n/gm;

const HELD_UP = /^rocprof-ts: held up: .*\n/gm;

const unfinishedGroups = new Set<number>();

// A test that timed out must not leave its program running.
afterAll(() => {
  for (const group of unfinishedGroups) process.kill(-group, 'SIGKILL');
});

export function start([program, ...args]: string[], options: RunOptions = {}): Running {
  const folder = options.cwd ?? tempFolder();
  const log = join(tempFolder(), 'gpu.jsonl');
  writeFileSync(log, '');
  const subprocess = execa<Options>(program, args, {
    cwd: folder,
    env: {
      VGPU_LOG: log,
      // HIP 5.2.3 and 6.0.2 ask for an executable stack, which `dlopen` otherwise refuses from glibc 2.41 on.
      GLIBC_TUNABLES: 'glibc.rtld.execstack=2',
      HIP_LIBRARY: findRuntime(options.runtime).hipLibrary,
      ...options.env,
      ...gpuEnvironment(options.env?.LD_PRELOAD),
    },
    input: options.input ?? '',
    detached: true,
    reject: false,
    stripFinalNewline: false,
  });
  const { pid } = subprocess;
  if (pid) unfinishedGroups.add(pid);

  let stdout = '';
  subprocess.stdout?.on('data', (chunk) => {
    stdout += chunk;
  });

  const finished = subprocess.then((result): Run => {
    if (!pid) throw new Error(result.shortMessage);
    unfinishedGroups.delete(pid);
    const stderr = String(result.stderr).replaceAll(HELD_UP, '');
    return {
      exitCode: result.exitCode,
      signal: result.signal,
      stdout: String(result.stdout),
      stderr,
      heldUp: String(result.stderr).match(HELD_UP)?.[0],
      ...outputsIn(folder, stderr),
      gpuLog() {
        if (isPhysicalGpu) throw new Error('Only the virtual GPU keeps a log.');
        return readGpuLog(log);
      },
    };
  });

  const printed = (text: string) =>
    new Promise<string>((resolve, reject) => {
      const check = () => {
        if (!stdout.includes(text)) return;
        subprocess.stdout?.off('data', check);
        resolve(stdout);
      };
      subprocess.stdout?.on('data', check);
      check();
      finished.then((run) => reject(new Error(`Ended without printing "${text}":\n${run.stderr}`)), reject);
    });

  return { subprocess, folder, printed, finished };
}

function outputsIn(folder: string, stderr: string) {
  const files = () =>
    readdirSync(folder, { recursive: true, withFileTypes: true })
      .filter((entry) => !entry.isDirectory() && !isRunFile(entry.name))
      .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
      .sort();
  const file = (ending: string) => {
    const matches = files().filter((name) => name.endsWith(ending));
    if (matches.length === 1) return join(folder, matches[0]);
    throw new Error(`Expected one *${ending} among [${files().join(', ')}]. stderr:\n${stderr}`);
  };
  return { folder, files, file, csv: (kind: string) => readCsv(file(`${kind}.csv`)) };
}
