// Each line's GPU time in some span. Few findings need it, so the work is read again for them.

import { memoized } from '../../base/memoized';
import { isUntimed } from '../../model/batch';
import { isCopyKernel } from '../../model/code';
import { overlapOf } from '../gpu/gpu-time';
import type { Part } from '../gpu/parts';
import { isCollective } from '../kernels/collective-names';
import type { Span } from '../steps/steady';
import type { Subject } from '../subjects';
import { Stakes } from './sites';

/** `span` is in the process's own time. */
export function timeBySite({ process, sites }: Subject, part: Part, { fromNs, toNs }: Span): Stakes {
  const stakes = new Stakes();
  if (!sites) return stakes;
  const partOf = memoized((kernel: number): Part => {
    const symbol = process.kernels.get(kernel)?.symbol ?? '';
    return isCopyKernel(symbol) ? 'copies' : isCollective(symbol) ? 'communication' : 'compute';
  });
  for (const table of ['dispatches', 'copies'] as const) {
    for (const batch of process.read(table)) {
      const { length, start, end, stack } = batch;
      for (let row = 0; row < length; row++) {
        const ns = overlapOf(start[row], end[row], fromNs, toNs);
        if (
          ns > 0 &&
          !isUntimed(batch, row) &&
          part === ('kernel' in batch ? partOf(batch.kernel[row]) : 'copies')
        )
          stakes.add(sites.at(stack[row]), ns);
      }
    }
  }
  return stakes;
}
