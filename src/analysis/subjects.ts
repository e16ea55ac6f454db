// The processes under analysis, on one clock and with their CPUs and GPUs told apart.

import { tmpdir } from 'node:os';
import { type ProcessSource, sourceOf } from '../capture/packed/read';
import { type Agent, agentLabel } from '../model/agent';
import { type Retiming, retimed } from '../model/job/retiming';
import { type Process, processesWithRecords, type Trace } from '../model/trace';
import { type KernelNaming, nameKernels } from '../model/views/kernel-names';
import { type AlignedClock, type AlignedRun, clocksByPart, errorOf, runClockOf } from './clocks/align';
import type { Device } from './figures';
import { ProcessSites, Sites } from './lines/sites';

/** A CPU or GPU of some host, which several processes may share. */
export interface Hardware extends Device {
  readonly index: number;
  readonly agent: Agent;
}

export interface Subject {
  readonly index: number;
  /** The process after `retiming`, so its clock runs at the same rate as all others. */
  readonly process: Process;
  readonly retiming: Retiming;
  /** The same number for the subjects of a run whose times compare exactly. */
  readonly clock: number;
  readonly part: Trace;
  readonly run: number;
  /** Whether its kernels go by the names of their ranges. */
  readonly isRenamed: boolean;
  /** Whether its kernels go by their mangled names. */
  readonly isMangled: boolean;
  /** What to add to its times to get those of the analysis, in which the runs follow one another from 0. */
  readonly shiftNs: number;
  /** By index into `Process.agents`. */
  readonly hardware: readonly Hardware[];
  /** Set if it has call stacks. */
  readonly sites?: ProcessSites;
  /** Set if another thread can open it. */
  readonly source?: ProcessSource;
}

export interface Subjects {
  readonly subjects: readonly Subject[];
  readonly hardware: readonly Hardware[];
  readonly naming: KernelNaming;
  readonly sites: Sites;
  readonly clocks: Clocks;
}

export interface Clocks {
  readonly runs: readonly AlignedRun[];
  /** The most by which times on two clocks of a run can be off. Undefined if nothing bounds that. */
  readonly errorNs?: number;
}

/** One number for a thread of a subject. An unknown thread is 0. */
export function threadKey({ index }: Subject, thread: number): number {
  return index * 2 ** 32 + (thread >>> 0);
}

export const subjectOfKey = (threadKey: number): number => Math.floor(threadKey / 2 ** 32);

export function subjectsOf(
  runs: readonly (readonly Trace[])[],
  naming: KernelNaming,
  tmpFolder: string = tmpdir(),
): Subjects {
  const subjects: Subject[] = [];
  const known = new Map<string, Hardware>();
  const sites = new Sites();

  function hardwareOf(hostname: string, agent: Agent): Hardware {
    const name = agentLabel(agent, 'type-relative').join(' ');
    const key = `${hostname} ${agent.mentionedAs ? name : agent.nodeId}`;
    const hardware = known.get(key) ?? { index: known.size, hostname: hostname || null, name, agent };
    known.set(key, hardware);
    // A process that starts no runtime knows the GPUs, but not their products.
    if (agent.productName && !hardware.agent.productName) Object.assign(hardware, { agent });
    return hardware;
  }

  const aligned = runs.map((parts) => runClockOf(parts, tmpFolder));
  const clockOf = clocksByPart(aligned);
  let elapsedNs = 0n;
  for (const [run, parts] of runs.entries()) {
    for (const part of parts) {
      const clock = clockOf.get(part) as AlignedClock;
      for (const process of processesWithRecords(part)) {
        const onRunClock = retimed(process, clock.retiming);
        subjects.push({
          index: subjects.length,
          process: nameKernels(onRunClock, naming),
          retiming: clock.retiming,
          clock: aligned[run].clocks.indexOf(clock),
          part,
          run,
          isRenamed: naming.rename,
          isMangled: naming.mangled,
          shiftNs: Number(onRunClock.originNs + elapsedNs),
          hardware: process.agents.map((agent) => hardwareOf(process.hostname, agent)),
          sites: process.stacks && new ProcessSites(process.stacks, sites),
          source: sourceOf(process),
        });
      }
    }
    elapsedNs += aligned[run].spanNs + 1n;
  }
  const clocks = { runs: aligned, errorNs: errorOf(aligned) };
  return { subjects, hardware: [...known.values()], naming, sites, clocks };
}

export function deviceOf({ hostname, name }: Device): Device {
  return { hostname, name };
}

export function byHost(a: Pick<Device, 'hostname'>, b: Pick<Device, 'hostname'>): number {
  const [first, second] = [a.hostname ?? '', b.hostname ?? ''];
  return first.length - second.length || Number(first > second) - Number(first < second);
}

export function byPlace(a: Hardware, b: Hardware): number {
  return byHost(a, b) || a.agent.nodeId - b.agent.nodeId;
}
