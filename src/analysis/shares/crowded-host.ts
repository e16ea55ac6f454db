// A host with many processes is divided into shares too. They use the same GPUs and memory, so an extra pass first
// finds each GPU's busy time and gaps: each share sorts its work, and one thread sweeps over all of it.

import { recordCount } from '../../model/trace';
import { GpuSweep, type Outline } from '../gpu/gpu-sweep';
import { GpuWork } from '../gpu/gpu-work';
import { takeIdleness } from '../idle/idle-attribution';
import { replayMemory } from '../memory/memory';
import type { Subject, Subjects } from '../subjects';
import { restore } from './flatten';
import type { GpusOfShare, HostMeasures, Terms } from './measure-share';
import { forEachShare } from './parallel';

const SHARE_RECORDS = 800_000;
/** With fewer shares' worth of records, the pass costs more time than threads save. */
const LEAST_SHARES = 4;
const FEW_PROCESSES = 16;

/** Divides a host's processes. The result does not depend on the number of cores, so neither does the report. */
export function sharesOf(host: readonly Subject[], shareRecords: number = SHARE_RECORDS): Subject[][] {
  const shares: Subject[][] = [];
  let records = Number.POSITIVE_INFINITY;
  for (const subject of host) {
    if (records >= shareRecords) {
      shares.push([]);
      records = 0;
    }
    shares[shares.length - 1].push(subject);
    records += recordCount(subject.process);
  }
  return host.length > FEW_PROCESSES && shares.length >= LEAST_SHARES ? shares : [[...host]];
}

export function measureCrowdedHost(
  shares: readonly (readonly Subject[])[],
  { naming, sites }: Subjects,
  terms: Terms,
): { host: HostMeasures; ofShares: GpusOfShare[] } {
  const { asked, tmpFolder, hasStacks } = terms;
  const subjects = shares.flat().map((subject, index) => ({ ...subject, index }));
  const firsts = [0];
  for (const { length } of shares) firsts.push(firsts[firsts.length - 1] + length);
  const { sorter } = new GpuWork(tmpFolder, hasStacks, terms.sortBytes);
  const sorting = { ...terms, asked: { ...asked, series: false } };
  const outlines: Outline[][] = [];
  for (const sorted of forEachShare('sortWork', shares, sorting, naming, asked.threads, (at) => firsts[at])) {
    outlines.push(restore(sorted.outlines, shares[outlines.length], sites));
    sorter.addPacked(sorted.run);
  }
  const sweep = new GpuSweep(outlines.flat(), asked.curves ?? false, terms.curveSpan);
  for (const batch of sorter.sorted()) sweep.add(batch);
  const { gpus, utilisation } = sweep.finish();
  const idleness = takeIdleness(gpus, subjects);
  const { levels, curves } = replayMemory(subjects, terms.lastNs, tmpFolder);
  return {
    host: { gpus, utilisation, memory: { levels, curves } },
    ofShares: outlines.map((share, at) => ({
      gpus: gpus.filter(({ hardware }) => share.some(({ work }) => work.gpus.has(hardware))),
      idleness: idleness.slice(firsts[at], firsts[at + 1]),
    })),
  };
}
