// What the end of a run says of the trace's meaning.
import { computeStats } from '../../analysis/statistics';
import { shortenNames } from '../../base/text/shorten-names';
import { counted } from '../../base/text/text';
import { percentText, timeText } from '../../base/text/units';
import { COPY_KERNEL_PREFIX, isCopyKernel } from '../../model/code';
import { type Process, recordCount, type Trace } from '../../model/trace';
import { filterKernels } from '../../model/views/kernel-filter';
import { type KernelNaming, nameKernels } from '../../model/views/kernel-names';

const KERNELS = 3;
/** A finding takes a pass over all records. With more, that would make the end of a run noticeably longer. */
const MOST_ANALYSED = 50_000;

export function isQuicklyAnalysed({ processes }: Trace): boolean {
  return processes.reduce((sum, process) => sum + recordCount(process), 0) <= MOST_ANALYSED;
}

/** As the report ranks them. They come from the index, if the trace has one. */
export function topKernels({ processes }: Trace, naming: KernelNaming): string[] {
  const totals = new Map<string, { calls: number; ns: number }>();
  let allNs = 0;
  for (const process of processes.filter(({ counts }) => counts.has('KERNEL_DISPATCH'))) {
    for (const { name, tally } of computeStats(named(process, naming), ['KERNEL_DISPATCH'])[0]?.rows ?? []) {
      if (isCopyKernel(name)) continue;
      const { calls, ns } = totals.get(name) ?? { calls: 0, ns: 0 };
      totals.set(name, { calls: calls + tally.count, ns: ns + Number(tally.totalNs) });
      allNs += Number(tally.totalNs);
    }
  }
  const top = [...totals]
    .sort(([a, { ns }], [b, other]) => other.ns - ns || (a < b ? -1 : 1))
    .slice(0, KERNELS);
  const names = shortenNames(top.map(([name]) => name));
  return top.map(
    ([, { calls, ns }], index) =>
      `top kernel: ${percentText(ns / allNs || 0).padStart(4)} ${timeText(ns).padStart(8)} in ${counted(calls, 'launch', 'launches')} of ${names[index]}`,
  );
}

/** A copy must not pass for a kernel under its range's name. */
function named(process: Process, naming: KernelNaming): Process {
  const shown = nameKernels(process, naming);
  return naming.rename ? filterKernels(shown, { exclude: `^${COPY_KERNEL_PREFIX}` }) : shown;
}

export async function topFinding(trace: Trace, naming: KernelNaming, tmpFolder: string): Promise<string[]> {
  const [{ analyse }, { findingTitle }] = await Promise.all([
    import('../../report/analyse'),
    import('../../report/of-report'),
  ]);
  const { findings } = analyse([[trace]], naming, tmpFolder).report;
  return findings.slice(0, 1).map((finding) => `top finding: ${findingTitle(finding)}. ${finding.evidence}`);
}
