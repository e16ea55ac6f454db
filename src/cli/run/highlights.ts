// What the end of a run says of the trace's meaning.

import { shortNames } from '../../analysis/kernels/short-names';
import { computeStats, type NameStats } from '../../analysis/statistics';
import { longestFirst } from '../../analysis/totals/durations';
import { type Group, NameGroups } from '../../analysis/totals/name-groups';
import { shortenNames } from '../../base/text/shorten-names';
import { counted } from '../../base/text/text';
import { percentText, timeText } from '../../base/text/units';
import { COPY_KERNEL_PREFIX, isCopyKernel } from '../../model/code';
import { launcherPlace } from '../../model/job/jobs';
import { type Process, recordCount, type Trace } from '../../model/trace';
import { filterKernels } from '../../model/views/kernel-filter';
import { type KernelNaming, nameKernels } from '../../model/views/kernel-names';
import { KernelLines } from './kernel-lines';

const KERNELS = 3;
/** A finding takes a pass over all records. With more, that would make the end of a run noticeably longer. */
const MOST_ANALYSED = 50_000;

/** The findings that one rank's trace cannot tell from waits for another rank. */
const MAY_BE_WAITS = ['gpu-idle', 'slow-step', 'exposed-communication'];

export function isQuicklyAnalysed({ processes }: Trace): boolean {
  return processes.reduce((sum, process) => sum + recordCount(process), 0) <= MOST_ANALYSED;
}

/** The kernels with the most time, grouped as in the report. They come from the index, if the trace has one. */
export function topKernels({ processes }: Trace, naming: KernelNaming): string[] {
  const groups = new NameGroups();
  const totals = new Map<Group, { calls: number; ns: number }>();
  const lines = new KernelLines();
  let allNs = 0;
  for (const process of processes.filter(({ counts }) => counts.has('KERNEL_DISPATCH'))) {
    const own = nameKernels(process, { ...naming, rename: false });
    const ownRows = [...kernelRows(own)];
    const ownNames = new Set(ownRows.map(({ name }) => name));
    // A copy must not pass for a kernel under its range's name.
    const shown = naming.rename
      ? filterKernels(nameKernels(process, naming), { exclude: `^${COPY_KERNEL_PREFIX}` })
      : own;
    const rows = naming.rename ? kernelRows(shown) : ownRows.filter(({ name }) => !isCopyKernel(name));
    const groupsByName = new Map<string, Group>();
    for (const { name, tally } of rows) {
      const group = groups.of(name, !ownNames.has(name));
      groupsByName.set(name, group);
      const { calls, ns } = totals.get(group) ?? { calls: 0, ns: 0 };
      totals.set(group, { calls: calls + tally.count, ns: ns + Number(tally.totalNs) });
      allNs += Number(tally.totalNs);
    }
    lines.add(shown, groupsByName);
  }
  const listed = [...totals].flatMap(([group, { calls, ns }]) =>
    group.isRest ? [] : [{ group, name: group.name, calls, total_ns: ns }],
  );
  const top = longestFirst(listed).slice(0, KERNELS);
  const whole = top.map(({ name }) => name);
  const names = shortenNames(naming.mangled || naming.rename ? whole : shortNames(whole));
  return top.map(
    ({ group, calls, total_ns }, index) =>
      `top kernel: ${percentText(total_ns / allNs || 0).padStart(4)} ${timeText(total_ns).padStart(8)} in ${counted(calls, 'launch', 'launches')} of ${names[index]}${lines.words(group)}`,
  );
}

const kernelRows = (process: Process): Iterable<NameStats> =>
  computeStats(process, ['KERNEL_DISPATCH'])[0]?.rows ?? [];

export async function topFinding(trace: Trace, naming: KernelNaming, tmpFolder: string): Promise<string[]> {
  const [{ findingsOf }, { findingTitle }] = await Promise.all([
    import('../../report/analyse'),
    import('../../report/of-report'),
  ]);
  const findings = findingsOf(trace, naming, tmpFolder);
  const isRank = launcherPlace(trace) !== undefined;
  return findings
    .filter(({ rule }) => !(isRank && MAY_BE_WAITS.includes(rule)))
    .slice(0, 1)
    .map((finding) => `top finding: ${findingTitle(finding)}. ${finding.evidence}`);
}
