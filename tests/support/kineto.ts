// Traces of PyTorch's profiler: cuts of real ones, and what `JSON.parse` says is in a file.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { projectRoot } from '../setup/cache.mjs';

export interface KinetoEvent {
  ph: string;
  cat?: string;
  name: string;
  pid: number | string;
  tid: number | string;
  ts: number | string;
  dur?: number | string;
  id?: number;
  args?: Record<string, unknown>;
}

/** From a two-layer transformer on an NVIDIA H200: a step of `healthy`, and two of `graphed`, each one graph. */
export const kinetoFixture = (name: 'healthy' | 'graphed'): string =>
  join(projectRoot, `tests/fixtures/pytorch/${name}.pt.trace.json.gz`);

export const unpacked = (path: string): string => gunzipSync(readFileSync(path)).toString();

/** The categories whose events each become a record. */
export const RECORDED =
  /^(kernel|gpu_mem(cpy|set)|cuda_(runtime|driver)|cpu_op|user_annotation|python_function)$/;

/** Times keep their digits, as strings. */
export function parseKineto(text: string): { baseTimeNanoseconds: string; traceEvents: KinetoEvent[] } {
  return JSON.parse(text.replace(/("(?:ts|dur|baseTimeNanoseconds)":\s*)([\d.]+)/g, '$1"$2"'));
}

export function nanosecondsOf(microseconds: unknown): bigint {
  const [whole, fraction = ''] = String(microseconds).split('.');
  return BigInt(whole + fraction.padEnd(3, '0'));
}
