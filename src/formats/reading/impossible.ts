// What it means for a trace that records with impossible times were left out.
import { counted } from '../../base/text/text';
import { type Problem, recordCount, type Trace } from '../../model/trace';
import { prefixOf } from '../rocprofv3/stem';
import type { Input } from './inputs/find';
import type { Impossible } from './reader';

/** Other tracers write such a record now and then. */
const TOLERATED_SHARE = 0.001;

/**
 * Notes the records that were left out. They are a problem if they are many, or if the file is ours, since we never
 * write any.
 */
export function judgeImpossible(
  impossible: readonly Impossible[],
  { paths }: Input,
  parts: readonly Trace[],
  note: (text: string) => void,
): Problem[] {
  const count = impossible.reduce((sum, it) => sum + it.count, 0);
  const kept = parts.flatMap(({ processes }) => processes).reduce((sum, it) => sum + recordCount(it), 0);
  const place = paths.length > 1 ? `${prefixOf(paths[0])}*` : paths[0];
  const what = `${place} has ${counted(count, 'record')} with impossible times`;
  note(`${what}, left out: ${impossible[0].first}.`);
  const isTolerated = parts[0].isUnverified && count <= Math.max(1, TOLERATED_SHARE * kept);
  return isTolerated ? [] : [{ kind: 'damaged', message: `${what}.` }];
}
