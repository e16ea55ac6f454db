import type { Switches } from '../base/addon/switches';
import { isApiCall, type Operation } from '../model/operation';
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

/** Whether the choices leave something out, whatever the program does. */
export function leavesOut({ apiInclude, apiExclude, switches }: Choices = {}): boolean {
  return Boolean(
    apiInclude || apiExclude || switches?.startsPaused || switches?.range || switches?.periods.length,
  );
}
