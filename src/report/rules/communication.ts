import { wholeOf } from '../../analysis/gpu/parts';
import type { ProcessMeasures } from '../../analysis/measure';
import { groupBy } from '../../base/group-by';
import { percentText, timeText } from '../../base/text/units';
import { blame } from '../lines';
import { adviceFor, matters, processName, type Rule } from './rule';

const EXPOSED_SHARE = 0.15;
const ADVICE = {
  hip: 'Run the collectives on a stream of their own beside compute, or send fewer and larger messages. NCCL_DEBUG=INFO shows which links they use.',
  pytorch:
    "In training, overlap more by tuning DDP's bucket_cap_mb or FSDP's prefetching, or send less with no_sync() or bf16_compress_hook. In inference, split the model over fewer GPUs. NCCL_DEBUG=INFO shows which links are used.",
};

/** A rank that comes early waits inside its collectives, so the rank with the least tells what they really cost. */
export const exposedCommunication: Rule = ({ processes, excuses }) => {
  // The exposed communication, less what a slow step or a late rank adds: those have their own rules.
  function exposedIn({ subject, steady, slowSteps }: ProcessMeasures): number {
    const slowNs = slowSteps.reduce((ns, { excess }) => ns + excess.communication, 0);
    return steady.parts.communication - Math.max(slowNs, excuses[subject.index].communicationNs);
  }
  const shareOf = (process: ProcessMeasures): number => exposedIn(process) / wholeOf(process.steady.parts);
  const members = processes.filter(
    ({ work, steady }) => work.collectives.count > 0 && steady.parts.compute > 0,
  );
  const [found] = Array.from(groupBy(members, ({ subject }) => subject.run).values(), (ranks) => ({
    ranks,
    least: ranks.reduce((least, it) => (shareOf(it) < shareOf(least) ? it : least)),
  })).sort((a, b) => exposedIn(b.least) - exposedIn(a.least));
  if (!found) return undefined;
  const { ranks, least } = found;
  const { parts } = least.steady;
  const ns = exposedIn(least);
  if (shareOf(least) < EXPOSED_SHARE || !matters(ns, wholeOf(parts))) return undefined;
  const where =
    ranks.length > 1 ? ` That is in ${processName(least)}, which has the least of ${ranks.length}.` : '';
  return {
    at_stake_ns: Math.round(ns),
    evidence: `Collectives ran for ${timeText(ns)} with no compute beside them, ${percentText(shareOf(least))} of the steady state. Compute took ${timeText(parts.compute)}.${where}`,
    next_step: adviceFor([least], ADVICE),
    blame: blame('The collective', least.exposure?.collectives),
  };
};
