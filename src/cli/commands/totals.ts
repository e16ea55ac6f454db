// What `report` and `diff` make of files that have no timeline.
import type { Command } from 'commander';
import type { Found } from '../../formats/reading/inputs/find';
import { openTotals } from '../../formats/totals';
import { reportOfTotals, totalsByRun } from '../../report/of-totals';
import type { Report } from '../../report/report';
import { say } from '../console';
import { refuseCut } from '../flags/cut-flags';
import { namingOf } from './view-flags';

/** One report on all of them, or else one for each run. */
export async function reportsOfTotals(found: Found, command: Command, isByRun: boolean): Promise<Report[]> {
  refuseCut(command, `${found.totals?.[0]} has only totals`, 'Give the trace of its run.');
  const notes = new Set(found.notes);
  const note = (text: string): void => void notes.add(text);
  const naming = namingOf(command);
  const all = await openTotals(found.totals ?? [], note);
  const unplaced = all.filter(({ run }) => !run).length;
  if (unplaced > 1)
    note(`totals do not tell their run, so those of ${unplaced} prefixes are added up as one.`);
  if (naming.rename) note('--kernel-rename has no effect: totals do not tell the range of a kernel.');
  const reports = (isByRun ? totalsByRun(all) : [all]).map((it) => reportOfTotals(it, naming, note));
  say(...Array.from(notes, (text) => `note: ${text}`));
  return reports;
}
