// What every group of cases shares: its scale, scratch folders, interleaved repeats and medians.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Row } from './report.js';

export interface Scale {
  readonly repeats: number;
  /** What a case calls a million. */
  readonly million: number;
  readonly isQuick?: boolean;
}

/** For cases that take seconds. */
export const fewerRepeats = (scale: Scale): Scale => ({ ...scale, repeats: Math.min(scale.repeats, 3) });

export type Group = (scale: Scale) => Promise<Row[]>;

/** Nanoseconds for one call or row. */
export interface Times {
  readonly cpu: number;
  readonly wall: number;
}

export async function inScratchFolder<T>(use: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), 'rocprof-ts-bench-'));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Runs the contenders in turn, so that drift meets them all, each time in a fresh folder. */
export async function interleave<Name extends string, Sample>(
  { repeats }: Scale,
  contenders: Record<Name, (folder: string) => Promise<Sample>>,
): Promise<Record<Name, Sample[]>> {
  const names = Object.keys(contenders) as Name[];
  const samples = Object.fromEntries(names.map((name) => [name, [] as Sample[]])) as Record<Name, Sample[]>;
  for (let round = 0; round < repeats; round++) {
    for (const name of names) samples[name].push(await inScratchFolder(contenders[name]));
  }
  return samples;
}

export function median(values: readonly number[]): number {
  const sorted = [...values].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** With a `baseline`, of what each sample adds to the baseline of its own round. */
export function medianTimes(samples: readonly Times[], baseline?: readonly Times[]): Times {
  const of = (clock: keyof Times) =>
    median(samples.map((sample, round) => sample[clock] - (baseline?.[round][clock] ?? 0)));
  return { cpu: of('cpu'), wall: of('wall') };
}

/** A tracer that loses records would look fast. */
export function expectRecords(tracer: string, found: number, expected: number): void {
  if (found !== expected) throw new Error(`${tracer} recorded ${found} of ${expected} records.`);
}
