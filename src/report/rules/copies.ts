import { type GpuTime, WorkClass } from '../../analysis/gpu-time';
import { Role } from '../../analysis/roles';
import { Amount, SMALL_COPY_BYTES } from '../../analysis/work';
import { counted } from '../../base/text/text';
import { bytesText, rateText, timeText } from '../../base/text/units';
import { callsOf, processRule, winnable } from './rule';

/** A program that uploads its input and downloads its result has no fault. */
const MANY_BLOCKING = 8;
const MANY_SMALL = 100;

const withoutKernels = ({ spanNs, timeOf }: GpuTime): number =>
  Math.max(0, spanNs - timeOf[WorkClass.Kernel] - timeOf[WorkClass.Collective]);

export const blockingCopy = processRule(
  'Use hipMemcpyAsync with pinned memory on a stream of its own, so that copies overlap kernels.',
  (process) => {
    const { count, ns, words } = callsOf(process, Role.BlockingCopy);
    if (count < MANY_BLOCKING) return undefined;
    return {
      stakeNs: winnable(process, ns, withoutKernels),
      evidence: `${words} held the host for ${timeText(ns)}.`,
    };
  },
);

export const pageableCopy = processRule(
  'Allocate those buffers with hipHostMalloc, or pin them once with hipHostRegister. In PyTorch: pin_memory=True.',
  ({ work: { pageableCopies: pageable, pinnedCopies: pinned } }) => {
    const rate = ({ bytes, ns }: Amount): string => rateText((1e9 * bytes) / ns);
    const copies = `${counted(pageable.count, 'copy', 'copies')} moved ${bytesText(pageable.bytes)} of pageable host memory`;
    const contrast = pinned.ns > 0 ? ` Pinned ones reached ${rate(pinned)}.` : '';
    return {
      stakeNs: pageable.ns,
      evidence: `${copies} in ${timeText(pageable.ns)}, at ${rate(pageable)}.${contrast}`,
    };
  },
);

/** HIP does many a small copy on the CPU, and then only the call shows it. */
export const smallCopies = processRule('Pack the data into one buffer, and copy that once.', (process) => {
  const [{ count, ns, bytes }] = [process.calls.smallCopies, process.work.smallCopies]
    .filter(({ count }) => count >= MANY_SMALL)
    .sort((a, b) => b.ns - a.ns)
    .concat(new Amount());
  const copies = `${counted(count, 'copy', 'copies')} below ${bytesText(SMALL_COPY_BYTES)}`;
  return {
    stakeNs: winnable(process, ns, withoutKernels),
    evidence: `${copies}, of ${bytesText(bytes / count)} on average, took ${timeText(ns)}.`,
  };
});
