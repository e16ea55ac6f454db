// Which of the user's lines launched a kernel, for the closing lines.
import { type Line, ProcessSites, Sites } from '../../analysis/lines/sites';
import type { Group } from '../../analysis/totals/name-groups';
import { Memo } from '../../base/memo';
import { percentText } from '../../base/text/units';
import type { Process } from '../../model/trace';
import { lineText } from '../../report/lines';

/** The GPU time of each group of kernels, by line. */
export class KernelLines {
  private readonly sites = new Sites();
  private readonly times = new Map<Group, Map<Line | undefined, number>>();

  /** `process` has its kernels under the names to show, which are the keys of `groups`. */
  add(process: Process, groups: ReadonlyMap<string, Group>): void {
    if (!process.stacks) return;
    const sums = new Memo((name, stack) => ({ name, stack, ns: 0 }));
    for (const { length, name, stack, start, end } of process.read('dispatches')) {
      for (let row = 0; row < length; row++) sums.get(name[row], stack[row]).ns += end[row] - start[row];
    }
    const sites = new ProcessSites(process.stacks, this.sites);
    for (const { name, stack, ns } of sums.values) {
      const group = groups.get(process.names.at(name));
      if (!group) continue;
      const line = sites.at(stack)?.line;
      const byLine = this.times.get(group) ?? new Map<Line | undefined, number>();
      this.times.set(group, byLine.set(line, (byLine.get(line) ?? 0) + ns));
    }
  }

  /** Names the line with the most time, and its share if there are others. Empty without a line. */
  words(group: Group): string {
    const times = [...(this.times.get(group) ?? [])].sort(([, a], [, b]) => b - a);
    const [line, ns = 0] = times.find(([line]) => line) ?? [];
    if (!line) return '';
    const share = ns / times.reduce((sum, [, each]) => sum + each, 0) || 0;
    return `, ${times.length > 1 ? `${percentText(share)} ` : ''}from ${lineText(line)}`;
  }
}
