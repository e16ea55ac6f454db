import { nameFilter } from '../model/name-filter';
import type { Operation } from '../model/operation';
import type { Switches } from './switches';

/** The part of a run that the user cares about. */
export interface Choices {
  readonly apiInclude?: string;
  readonly apiExclude?: string;
  readonly switches?: Switches;
}

/** Markers go by their messages and events and GPU work are no functions, so the API filters leave them alone. */
export function isFilterable({ domain }: Operation): boolean {
  return domain.endsWith('_API') && domain !== 'MARKER_API';
}

export function apiFilter({ apiInclude, apiExclude }: Choices): (operation: Operation) => boolean {
  const passes = nameFilter(apiInclude, apiExclude);
  return (operation) => !isFilterable(operation) || passes(operation.name);
}
