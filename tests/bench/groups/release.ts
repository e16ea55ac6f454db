// All that follows the program's end, beside the first release.
import type { Group } from '../measure.js';
import { sizeRows, speedRows } from '../release/speed.js';
import { smallWaitRow, waitRows } from '../release/wait.js';

export const release: Group = async (scale) => {
  // Short commands vary more.
  const often = { ...scale, repeats: scale.isQuick ? 1 : 3 * scale.repeats };
  return [
    ...(await sizeRows(scale)),
    ...(await speedRows(scale, 'a million')),
    ...(await waitRows(scale)),
    ...(await speedRows(often, '2,000')),
    await smallWaitRow(often),
  ];
};
