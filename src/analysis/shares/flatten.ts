// Prepares a share's measures to be sent to another thread, and restores them there. A message loses its objects'
// classes, and must not carry whole processes.

import { CallTotals, ProcessCalls } from '../calls/calls';
import { CopiesByDirection, CopyTotals } from '../copies/copy-totals';
import { SteadyCopies } from '../copies/steady-copies';
import { GpuTime, Occupancy } from '../gpu/gpu-time';
import { ProcessWork } from '../gpu/work';
import { WorkTotals } from '../gpu/work-totals';
import { Gap, GapSample } from '../idle/gaps';
import { HostTime } from '../idle/idle-attribution';
import { Collectives } from '../kernels/collectives';
import { Graph, Graphs } from '../kernels/graphs';
import { Exposure } from '../lines/exposure';
import { Site, type Sites, Stakes } from '../lines/sites';
import { StackTime, StackWork } from '../lines/stack-time';
import { MemoryLevel } from '../memory/memory';
import { Repeats } from '../noise/repeats';
import type { Subject } from '../subjects';
import { Amount, SitedAmount } from '../totals/amount';
import { Durations, NamedDurations } from '../totals/durations';
import { Group, NameGroups } from '../totals/name-groups';

/** Every class that the measures of a share may hold. */
const PROTOTYPES: readonly object[] = [
  ...[Object, Array, Map, Set, Amount, SitedAmount, CallTotals, ProcessCalls, CopiesByDirection, CopyTotals],
  ...[Durations, NamedDurations, Gap, GapSample, GpuTime, Occupancy, HostTime, Collectives, Graph, Graphs],
  ...[Exposure, Site, Stakes, StackTime, StackWork, MemoryLevel, Group, NameGroups, Repeats, SteadyCopies],
  ...[ProcessWork, WorkTotals],
].map(({ prototype }) => prototype);

export interface Flat<T> {
  readonly root: T;
  /** The objects that have a class of ours, with its index in `PROTOTYPES`. */
  readonly classes: ReadonlyMap<object, number>;
  /** Empty objects, which stand for those of `outsideOf` with the same index. */
  readonly standIns: readonly object[];
}

/** The objects that the receiving thread has already, and that are therefore not sent. */
function outsideOf(subjects: readonly Subject[], gpus: readonly GpuTime[]): object[] {
  return [...subjects.flatMap((it) => [it, ...it.hardware]), ...gpus];
}

export function flatten<T>(value: T, subjects: readonly Subject[], gpus: readonly GpuTime[] = []): Flat<T> {
  const outside = outsideOf(subjects, gpus);
  const copies = new Map<object, object>(outside.map((it) => [it, {}]));
  const standIns = outside.map((it) => copies.get(it) as object);
  const classes = new Map<object, number>();
  const root = copyOf(value, copies, (original) => {
    const [copy, index] = [emptyLike(original), PROTOTYPES.indexOf(Object.getPrototypeOf(original))];
    if (index < 0) throw new Error(`${original.constructor.name} cannot be sent to another thread.`);
    if (PROTOTYPES[index] !== Object.getPrototypeOf(copy)) classes.set(copy, index);
    return copy;
  });
  return { root, classes, standIns };
}

/** `subjects` and `gpus` take the places of those that were measured, and `sites` has the sites of all shares. */
export function restore<T>(
  { root, classes, standIns }: Flat<T>,
  subjects: readonly Subject[],
  sites: Sites,
  gpus: readonly GpuTime[] = [],
): T {
  const copies = new Map<object, object>(outsideOf(subjects, gpus).map((it, index) => [standIns[index], it]));
  for (const [flat, index] of classes)
    if (PROTOTYPES[index] === Site.prototype) copies.set(flat, sites.like(flat as Site));
  return copyOf(root, copies, (flat) => {
    const index = classes.get(flat);
    return index === undefined ? emptyLike(flat) : Object.setPrototypeOf(emptyLike(flat), PROTOTYPES[index]);
  });
}

function emptyLike(value: object): object {
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  return Array.isArray(value) ? new Array(value.length) : {};
}

/** Copies each object once, but for typed arrays and those that `copies` has already. */
function copyOf<T>(root: T, copies: Map<object, object>, makeEmpty: (original: object) => object): T {
  function visit(value: unknown): unknown {
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
    const known = copies.get(value);
    if (known) return known;
    const copy = makeEmpty(value);
    copies.set(value, copy);
    if (value instanceof Map)
      for (const [key, it] of value) (copy as typeof value).set(visit(key), visit(it));
    else if (value instanceof Set) for (const it of value) (copy as typeof value).add(visit(it));
    else if (Array.isArray(value))
      value.forEach((it, index) => {
        (copy as unknown[])[index] = visit(it);
      });
    else for (const [key, it] of Object.entries(value)) (copy as Record<string, unknown>)[key] = visit(it);
    return copy;
  }
  return visit(root) as T;
}
