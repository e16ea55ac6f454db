// What the sides of a comparison lack because the user asked for that, or may lack without telling.
import { UserError } from '../../base/errors';
import { UNNAMED_FILTER } from '../../model/outcome/filters';
import type { Report } from '../report';

export type Omissions = Pick<Report, 'complete' | 'filtered' | 'overwritten'>;

export function omissionsOf(side: readonly Report[]): Omissions {
  return {
    complete: side.some(({ complete }) => complete === null) ? null : true,
    filtered: [...new Set(side.flatMap(({ filtered = [] }) => filtered))],
    overwritten: side.find(({ overwritten }) => overwritten)?.overwritten,
  };
}

/** Counts can be held to a limit only if all runs kept the same records. What the first release stored does not tell. */
export function requireSameRecords(reports: readonly Report[]): void {
  if (reports.some(({ overwritten }) => overwritten))
    throw new UserError(
      'a flight recorder dropped events, so the counts say nothing. Raise --max-capture-size, or drop --max-count-increase.',
    );
  const known = reports.flatMap(({ filtered, complete }) =>
    filtered && complete !== null && !filtered.includes(UNNAMED_FILTER) ? [filtered] : [],
  );
  const odd = known.flat().find((filter) => known.some((filters) => !filters.includes(filter)));
  if (odd)
    throw new UserError(
      `only some runs are filtered by ${odd}, so their counts cannot be compared. Trace both sides with the same flags.`,
    );
}
