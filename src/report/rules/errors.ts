import { isExpected } from '../../analysis/calls/roles';
import type { Measures } from '../../analysis/measure';
import { longestFirst } from '../../analysis/totals/durations';
import { counted } from '../../base/text/text';
import { blame } from '../lines';
import type { Failure } from '../report';
import { listed, type Rule } from './rule';

/** The most frequent first. */
export function failuresIn(
  { calls }: Measures,
  counts = (_error: string, _name: string): boolean => true,
): Failure[] {
  const failures = Array.from(calls.failures, ([name, byFunction]) => {
    const amounts = [...byFunction]
      .filter(([called]) => counts(name, called))
      .sort(([, a], [, b]) => b.count - a.count);
    return {
      name,
      calls: amounts.reduce((sum, [, { count }]) => sum + count, 0),
      total_ns: amounts.reduce((sum, [, { ns }]) => sum + ns, 0),
      functions: amounts.map(([name]) => name),
    };
  });
  return longestFirst(failures.filter(({ calls }) => calls > 0)).sort((a, b) => b.calls - a.calls);
}

export const apiErrors: Rule = (measures) => {
  // PyTorch's allocator frees its cache and tries again, and raises an error of its own if that fails too.
  const retries = measures.processes.some(({ usesPyTorch }) => usesPyTorch);
  const counts = (error: string, name: string): boolean =>
    !isExpected(error, name) && !(retries && error === 'hipErrorOutOfMemory');
  const failures = failuresIn(measures, counts);
  if (failures.length === 0) return undefined;
  const calls = failures.reduce((sum, { calls }) => sum + calls, 0);
  const errors = failures.map(({ name, functions }) => `${name} from ${listed(functions, 2)}`);
  const stakes = [...measures.calls.failures].flatMap(([error, byFunction]) =>
    [...byFunction].flatMap(([name, { stakes }]) => (counts(error, name) ? [stakes] : [])),
  );
  return {
    at_stake_ns: failures.reduce((sum, { total_ns }) => sum + total_ns, 0),
    evidence: `${counted(calls, 'call')} failed: ${errors.slice(0, 3).join('; ')}${errors.length > 3 ? '; …' : '.'}`,
    next_step: "Check those calls' results in the program. -f json has the arguments of each.",
    blame: blame('The failing call', ...stakes),
  };
};
