import { UserError } from '../../base/errors';
import type { Exported } from '../../formats/write';
import { withFilters } from '../../model/outcome/filters';
import type { Trace } from '../../model/trace';
import { say } from '../console';
import type { Reporting } from '../flags/reporting-flags';
import { lossLines, problemLines, resultLines } from './closing-lines';
import { writeManifest } from './manifest';
import type { OutputLocks } from './output-locks';

export interface Outcome {
  readonly trace: Trace;
  readonly exported: Exported;
  /** Where the capture is now, if it was kept. */
  readonly capture?: string;
  /** Why there are no records, should there be none. */
  whyEmpty(): string;
}

/** Writes the manifest and the closing lines. Returns whether the results are as the user demands. */
export function conclude(
  outcome: Outcome,
  { quiet, manifest, failOnIncomplete }: Reporting,
  locks?: OutputLocks,
): boolean {
  const { exported, capture, whyEmpty } = outcome;
  const trace = withFilters(outcome.trace, exported.filters);
  try {
    if (manifest) exported.files.push(writeManifest(manifest, trace, exported, capture, locks));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    exported.failures.push(error.message);
  }
  const fails = failOnIncomplete && trace.problems.length > 0;
  if (!quiet) say(...resultLines(trace, exported, whyEmpty));
  else say(...(fails ? problemLines : lossLines)(trace.problems));
  say(...exported.failures.map((failure) => `error: ${failure}`));
  return exported.failures.length === 0 && !fails;
}
