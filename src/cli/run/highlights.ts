// The part of a report that the end of a run shows.

import { shortenNames } from '../../base/text/shorten-names';
import { counted } from '../../base/text/text';
import { percentText, timeText } from '../../base/text/units';
import type { Trace } from '../../model/trace';
import type { KernelNaming } from '../../model/views/kernel-names';
import { analyse } from '../../report/analyse';
import { findingTitle } from '../../report/of-report';

const KERNELS = 3;

export function highlights(trace: Trace, naming: KernelNaming, tmpFolder: string): string[] {
  const { kernels, findings } = analyse([[trace]], naming, tmpFolder).report;
  const allNs = (kernels ?? []).reduce((sum, { total_ns }) => sum + total_ns, 0);
  const top = (kernels ?? []).slice(0, KERNELS);
  const names = shortenNames(top.map(({ name }) => name));
  return [
    ...top.map(
      ({ calls, total_ns }, index) =>
        `top kernel: ${percentText(total_ns / allNs || 0).padStart(4)} ${timeText(total_ns).padStart(8)} in ${counted(calls, 'launch', 'launches')} of ${names[index]}`,
    ),
    ...findings.slice(0, 1).map((finding) => `top finding: ${findingTitle(finding)}. ${finding.evidence}`),
  ];
}
