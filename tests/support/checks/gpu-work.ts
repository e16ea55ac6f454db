// Reads a run's kernels and copies, and compares them with the virtual GPU's log.
import { expect } from 'vitest';
import { openCapture } from '../../../src/capture/open.js';
import { type Column, TABLES, type Table } from '../../../src/model/batch.js';
import type { Process } from '../../../src/model/trace.js';
import { buildApp } from '../apps.js';
import type { GpuDispatch, GpuOperation } from '../gpu-log.js';
import type { Runtime } from '../machine.js';
import { type Run, trace } from '../run.js';

export const TOLERANCE_NS = 1000;

/** HIP 7 makes some downloads with this kernel, and which ones can vary between runs. */
export const COPY_KERNEL = '__amd_rocclr_copyBuffer';

/** Timing like that of a real MI350X. */
export const LIFELIKE = { VGPU_SPREAD_PERCENT: '90', VGPU_OVERLAP_PERCENT: '3', VGPU_ABUT_PERCENT: '28' };

type Row<T extends Table> = Record<Column<T>, number>;
/** `tag` is the number of workgroups along x, by which the test programs tell launches apart. */
export type Dispatch = Row<'dispatches'> & { symbol: string; gpu: number; tag: number };
export type Copy = Row<'copies'> & { direction: string };

export interface GpuWork {
  run: Run;
  originNs: bigint;
  /** Both in the order of submission. */
  dispatches: Dispatch[];
  copies: Copy[];
  /** The dispatches that are not HIP's own. */
  kernels: Dispatch[];
  /** Calls and ranges by correlation id. */
  calls: Map<number, Omit<Row<'calls'>, 'name'> & { name: string }>;
  problems: string[];
}

/** A line of a program's own account; see tests/apps/launches.h. */
export interface Launch {
  tag: number;
  thread: number;
  gpu: number;
  stream: string;
}

export function rowsOf<T extends Table>(process: Process, table: T): Row<T>[] {
  const rows: Row<T>[] = [];
  const columns: readonly Column<T>[] = TABLES[table];
  for (const batch of process.read(table)) {
    for (let row = 0; row < batch.length; row++)
      rows.push(Object.fromEntries(columns.map((column) => [column, batch[column][row]])) as Row<T>);
  }
  return rows;
}

/** The GPU work of the first process, or of the one with this id. */
export function workOf(run: Run, pid?: number): GpuWork {
  const capture = openCapture(run.file('.capture'));
  try {
    const [process] = capture.processes.filter((it) => it.pid === (pid ?? it.pid));
    const { names, agents, kernels, operations, originNs } = process;
    const dispatches = rowsOf(process, 'dispatches').map((row) => ({
      ...row,
      symbol: kernels.get(row.kernel)?.symbol.replace(/\.kd$/, '') ?? '',
      gpu: agents[row.agent]?.typeIndex,
      tag: row.gridX / row.workgroupX,
    }));
    const copies = rowsOf(process, 'copies').map((row) => ({
      ...row,
      direction: operations[row.operation].name,
    }));
    for (const rows of [dispatches, copies]) rows.sort((a, b) => a.id - b.id);
    return {
      run,
      originNs,
      dispatches,
      copies,
      kernels: dispatches.filter(({ symbol }) => !symbol.startsWith('__amd_rocclr_')),
      calls: new Map(
        rowsOf(process, 'calls').map((row) => [row.correlation, { ...row, name: names.at(row.name) }]),
      ),
      problems: capture.problems.map(({ message }) => message),
    };
  } finally {
    capture.close();
  }
}

export interface WorkOptions {
  runtime: Runtime;
  /** Default: kernels and copies, and nothing else. */
  flags?: string[];
  env?: Record<string, string>;
}

export const GPU_FLAGS = ['--kernel-trace', '--memory-copy-trace'];

async function traceWork(
  command: string[],
  { runtime, flags = GPU_FLAGS, env }: WorkOptions,
): Promise<GpuWork> {
  const run = await trace([...flags, '-f', 'capture'], command, { runtime, env: { ...LIFELIKE, ...env } });
  expect(run.exitCode ?? run.signal, run.stderr).toBeOneOf([0, 'SIGKILL']);
  return workOf(run);
}

/** Traces one of the programs that include launches.h. */
export async function traceHip([app, ...args]: string[], options: WorkOptions): Promise<GpuWork> {
  return traceWork(
    [await buildApp(app, { runtime: options.runtime, link: ['hip', 'roctx'] }), ...args],
    options,
  );
}

/** Traces tests/apps/hsa_work.cpp. */
export async function traceHsa(what: string, options: WorkOptions): Promise<GpuWork> {
  const { runtime } = options;
  const flags = ['--cuda-device-only', '--no-gpu-bundle-output', '-Wno-unused-command-line-argument'];
  const program = buildApp('hsa_work', { runtime, link: ['hsa'] });
  return traceWork(
    [...(await Promise.all([program, buildApp('host_copies', { runtime, link: [], flags })])), what],
    options,
  );
}

/** The lines of JSON that the program printed. */
export function accountOf<Line = Launch>({ run }: GpuWork): Line[] {
  return run.stdout.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
}

/** Each launch that the program says it made, with its kernel. There are no other kernels. */
export function launchesOf(work: GpuWork): [Launch, Dispatch][] {
  const launches = accountOf(work).sort((a, b) => a.tag - b.tag);
  const kernels = [...work.kernels].sort((a, b) => a.tag - b.tag);
  expect(kernels.map(({ tag }) => tag)).toEqual(launches.map(({ tag }) => tag));
  return launches.map((launch, index) => [launch, kernels[index]]);
}

// ROCr's own kernels move memory, on queues that are not the program's.
export const isKernel = (real: GpuOperation): real is GpuDispatch =>
  real.op === 'dispatch' && !real.name.startsWith('<rocr');

function isOnTime({ originNs }: GpuWork, seen: { start: number; end: number }, real: GpuOperation): boolean {
  const errors = [Number(real.start - originNs) - seen.start, Number(real.end - originNs) - seen.end];
  return errors.every((error) => Math.abs(error) <= TOLERANCE_NS);
}

function expectTrueDispatches(work: GpuWork, log: GpuOperation[]): void {
  // The sorts are stable, so each queue keeps its order.
  const real = log.filter(isKernel).sort((a, b) => a.gpu - b.gpu || a.hsa_queue - b.hsa_queue);
  const seen = [...work.dispatches].sort((a, b) => a.gpu - b.gpu || a.queue - b.queue);
  expect(
    seen.map(
      (it) =>
        `${it.symbol} ${[it.gpu, it.queue]} ${[it.gridX, it.gridY, it.gridZ]} ${[it.workgroupX, it.workgroupY, it.workgroupZ]}`,
    ),
  ).toEqual(real.map((it) => `${it.name} ${[it.gpu, it.hsa_queue]} ${it.grid} ${it.workgroup}`));
  expect(seen.filter((dispatch, index) => !isOnTime(work, dispatch, real[index]))).toEqual([]);
}

function expectTrueCopies(work: GpuWork, log: GpuOperation[]): void {
  const unclaimed = new Set(log.filter((real) => !isKernel(real)));
  const invented = work.copies.filter((copy) => {
    // The CPU makes these copies, so the GPU's log has none.
    if (copy.direction.endsWith('HOST_TO_HOST')) return false;
    const real = [...unclaimed].find((it) => it.bytes === copy.size && isOnTime(work, copy, it));
    return !real || !unclaimed.delete(real);
  });
  expect(invented).toEqual([]);
  // ROCr loads code with kernels of its own, so only the copy engines' work must all be the program's.
  expect([...unclaimed].filter(({ op }) => op === 'copy')).toEqual([]);
}

/** Every dispatch and copy that the GPU ran is in the trace once, within 1 µs, and the trace has no other. */
export function expectTruth(work: GpuWork): void {
  const log = work.run.gpuLog();
  expect(work.problems).toEqual([]);
  expectTrueDispatches(work, log);
  expectTrueCopies(work, log);
  for (const rows of [work.dispatches, work.copies])
    expect(rows.map(({ id }) => id)).toEqual(rows.map((_, index) => index + 1));
}
