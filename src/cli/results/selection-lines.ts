// What a run says about its switches and filters, where they did not do what was meant.

import { type CaptureRange, inEffect, type SwitchCounts } from '../../base/addon/switches';
import { counted } from '../../base/text/text';
import type { Exported } from '../../formats/write';
import { catalog } from '../../model/catalog/catalog';
import { isApiCall } from '../../model/operation';
import type { Trace } from '../../model/trace';
import { apiFilter, type Choices } from '../../record/choices';
import type { Selection } from '../../record/modes';

/** Warns of useless filters and switches before the program starts, when it is cheap to try again. */
export function selectionWarnings({ tables, choices = {} }: Selection): string[] {
  const { apiInclude, apiExclude, switches } = choices;
  const functions =
    apiInclude || apiExclude
      ? catalog().filter((member) => tables.has(member.table) && isApiCall(member))
      : [];
  const warnings = Object.entries({ include: apiInclude, exclude: apiExclude }).flatMap(([kind, source]) => {
    if (!source) return [];
    const regex = new RegExp(source);
    if (functions.some(({ name }) => regex.test(name))) return [];
    return `--api-${kind}-regex ${JSON.stringify(source)} matches no function that this run traces. Check its spelling and case, and the tracing flags.`;
  });
  if (warnings.length === 0 && functions.length > 0 && !functions.some(apiFilter(choices)))
    warnings.push('--api-exclude-regex leaves no function to trace.');
  if (switches?.startsPaused && switches.periods.length > 0)
    warnings.push('the program selects its regions, so the collection periods are ignored.');
  return warnings.map((warning) => `warning: ${warning}`);
}

function rangeShortfall({ name, first, last }: CaptureRange, occurrences: number): string | undefined {
  const range = `the roctx range ${JSON.stringify(name)}`;
  if (occurrences === 0)
    return `${range} never occurred. --capture-range needs its whole name, which --marker-trace alone shows.`;
  if (occurrences >= (last ?? first)) return undefined;
  const asked = occurrences < first ? `begins at ${first}` : `goes up to ${last}`;
  return `${range} occurred only ${counted(occurrences, 'time')}, and --capture-range ${asked}.`;
}

/** Says that a switch never came on, or less often than was asked. */
export function shortfall({ switches }: Choices, tally: SwitchCounts): string | undefined {
  const { range, startsPaused, obeysRoctracer, periods } = inEffect(switches);
  if (startsPaused && !tally.resumed) {
    const [call, flag] = obeysRoctracer
      ? ['roctracer_start or roctxProfilerResume', '--trace-start off']
      : ['roctxProfilerResume', '--selected-regions'];
    return `the program never called ${call}, which ${flag} waits for.`;
  }
  if (periods.length > 0 && tally.cycles.length === 0)
    return `the program ended before the first collection period, which begins after ${periods[0].delayNs / 1e9} s.`;
  return range && rangeShortfall(range, tally.occurrences);
}

/** Says which switches and filters may have emptied the trace. Undefined if none can have. */
export function whyNothingChosen(
  choices: Choices,
  tally: SwitchCounts,
  pausedOnRequest: boolean,
): string | undefined {
  const { range, startsPaused, periods } = inEffect(choices.switches);
  const limits = [
    range && `inside the chosen occurrences of ${JSON.stringify(range.name)}`,
    periods.length > 0 && 'in a collection period',
    (startsPaused || tally.paused) && 'while the program had tracing resumed',
    pausedOnRequest && 'while the session was started',
    (choices.apiInclude || choices.apiExclude) && 'that the --api-*-regex filters let through',
  ].filter(Boolean);
  if (limits.length === 0) return undefined;
  return shortfall(choices, tally) ?? `there was no traced call ${limits.join(' and ')}.`;
}

export function kernelFilterLines({ processes }: Trace, { kernelsShown }: Exported): string[] {
  if (kernelsShown.size === 0) return [];
  const shown = [...kernelsShown.values()].reduce((sum, count) => sum + count, 0);
  const all = processes.reduce((sum, { counts }) => sum + (counts.get('KERNEL_DISPATCH') ?? 0), 0);
  if (all === 0) return ['filtered: the trace has no kernel for the kernel filters to choose from.'];
  const cure = ' They match names as shown, after -M and -T but before --kernel-rename.';
  return [
    `filtered: the kernel filters keep ${shown.toLocaleString('en-US')} of ${counted(all, 'kernel')}.${shown === 0 ? cure : ''}`,
  ];
}
