import { Role } from '../../analysis/calls/roles';
import { SMALL_COPY_BYTES } from '../../analysis/copies/steady-copies';
import { MANY_SMALL } from '../../analysis/idle/idle-causes';
import { Stakes } from '../../analysis/lines/sites';
import type { ProcessMeasures } from '../../analysis/measure';
import type { Amount, SitedAmount } from '../../analysis/totals/amount';
import { counted } from '../../base/text/text';
import { bytesText, rateText, timeText } from '../../base/text/units';
import { blame } from '../lines';
import { callsOf, idleBy, inRanges, processRule } from './rule';

/** Copies cost only as far as no kernel ran beside them. */
const exposed = ({ steady }: ProcessMeasures, { ns }: Amount): number => Math.min(ns, steady.parts.copies);

function exposedStakes({ exposure }: ProcessMeasures, { stakes }: SitedAmount): Stakes {
  return new Stakes(
    Array.from(stakes, ([site, ns]) => [site, Math.min(ns, exposure?.copies.get(site) ?? 0)]),
  );
}

export const blockingCopy = processRule(
  {
    hip: 'Use hipMemcpyAsync with pinned memory on a stream of its own, so that copies overlap kernels.',
    pytorch: 'Copy with non_blocking=True, from pinned memory: pin_memory=True in the DataLoader.',
  },
  (process) => {
    const { habits, causes, gpus, work } = process;
    if (!habits.blocks) return undefined;
    const { ns, words, stakes } = callsOf(process, Role.BlockingCopy);
    if (gpus.length === 0)
      return habits.copiesSmall
        ? undefined
        : {
            stakeNs: ns,
            evidence: `${words} held the host for ${timeText(ns)}.`,
            blame: blame('The copy', stakes),
          };
    const idle = idleBy(process, 'blocking');
    const pageableNs = habits.copiesPageable ? work.copies.pageable.ns : 0;
    const stakeNs = idle.ns + Math.max(0, ...causes.map(({ blockedOnNs }) => blockedOnNs - pageableNs));
    return {
      stakeNs,
      evidence: `${words} held the host, and left the GPU without a kernel for ${timeText(stakeNs)}.${inRanges(idle)}`,
      blame: blame('The copy', idle.calledAt),
    };
  },
);

export const pageableCopy = processRule(
  {
    hip: 'Allocate those buffers with hipHostMalloc, or pin them once with hipHostRegister.',
    pytorch:
      'Set pin_memory=True in the DataLoader, or reuse a pinned tensor, and copy with non_blocking=True.',
  },
  (process) => {
    if (!process.habits.copiesPageable) return undefined;
    const { pageable, pinned } = process.work.copies;
    const rate = ({ bytes, ns }: Amount): string => rateText((1e9 * bytes) / ns);
    const copies = `${counted(pageable.count, 'copy', 'copies')} moved ${bytesText(pageable.bytes)} of pageable host memory`;
    const idle = idleBy(process, 'pageable');
    // The gaps count every asynchronous copy's call, and a pinned one is not at fault.
    const pageableIdle = idle.calledAt.within(pageable.stakes);
    const contrast = pinned.ns > 0 ? ` Pinned ones reached ${rate(pinned)}.` : '';
    return {
      stakeNs: exposed(process, pageable) + idle.ns,
      evidence: `${copies} in ${timeText(pageable.ns)}, at ${rate(pageable)}.${contrast}`,
      blame: blame('The copy', exposedStakes(process, pageable), pageableIdle),
    };
  },
);

/** HIP does many a small copy on the CPU, and then only the call shows it. */
export const smallCopies = processRule(
  {
    hip: 'Pack the data into one buffer, and copy that once.',
    pytorch: 'Join the tensors with torch.cat or torch.stack and move them once, or make them on the GPU.',
  },
  (process) => {
    const { habits, calls, work, gpus } = process;
    if (!habits.copiesSmall) return undefined;
    const { count, ns, bytes, stakes } =
      work.copies.small.count >= MANY_SMALL ? work.copies.small : calls.smallCopies;
    const idle = idleBy(process, 'small');
    const smallIdle = idle.calledAt.within(stakes);
    const stakeNs = gpus.length > 0 ? idle.ns + exposed(process, work.copies.small) : ns;
    const copies = `${counted(count, 'copy', 'copies')} below ${bytesText(SMALL_COPY_BYTES)}`;
    return {
      stakeNs,
      evidence: `${copies}, of ${bytesText(bytes / count)} on average, cost ${timeText(stakeNs)}.${inRanges(idle)}`,
      blame:
        gpus.length > 0
          ? blame('The copy', smallIdle, exposedStakes(process, work.copies.small))
          : blame('The copy', stakes),
    };
  },
);
