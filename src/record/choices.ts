import { inEffect, type Switches } from '../base/addon/switches';
import { isApiCall, type Operation } from '../model/operation';
import { givenFlags } from '../model/outcome/filters';
import { nameFilter } from '../model/views/name-filter';

/** The filters and switches by which the user chooses part of a run. */
export interface Choices {
  readonly apiInclude?: string;
  readonly apiExclude?: string;
  readonly switches?: Switches;
}

/** Which operations pass the API filters. These apply only to functions: not to markers, events or GPU work. */
export function apiFilter({ apiInclude, apiExclude }: Choices): (operation: Operation) => boolean {
  const passes = nameFilter(apiInclude, apiExclude);
  return (operation) => !isApiCall(operation) || passes(operation.name);
}

/** Those of the choices that leave something out, whatever the program does. */
export function filtersIn({ apiInclude, apiExclude, switches }: Choices = {}): string[] {
  const { range, periods, startsPaused, obeysRoctracer } = inEffect(switches);
  const triplets = periods.map((it) => `${it.delayNs / 1e9}:${it.durationNs / 1e9}:${it.repeats}`);
  return givenFlags({
    '--api-include-regex': apiInclude,
    '--api-exclude-regex': apiExclude,
    '--capture-range': range && `${range.name}:${range.first}-${range.last ?? ''}`,
    '--collection-period': triplets.join(' '),
    [obeysRoctracer ? '--trace-start off' : '--selected-regions']: startsPaused,
  });
}
