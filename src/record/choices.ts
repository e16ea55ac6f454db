import type { Switches } from '../base/addon/switches';
import { isApiCall, type Operation } from '../model/operation';
import { nameFilter } from '../model/views/name-filter';

/** The part of a run that the user cares about. */
export interface Choices {
  readonly apiInclude?: string;
  readonly apiExclude?: string;
  readonly switches?: Switches;
}

/** Markers go by their messages and events and GPU work are no functions, so the filters leave them alone. */
export function apiFilter({ apiInclude, apiExclude }: Choices): (operation: Operation) => boolean {
  const passes = nameFilter(apiInclude, apiExclude);
  return (operation) => !isApiCall(operation) || passes(operation.name);
}

/** Whether they leave something out, whatever the program does. */
export function leavesOut({ apiInclude, apiExclude, switches }: Choices = {}): boolean {
  return Boolean(
    apiInclude || apiExclude || switches?.startsPaused || switches?.range || switches?.periods.length,
  );
}
