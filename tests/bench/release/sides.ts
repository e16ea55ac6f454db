// This build and the first release, which take turns at the same work.
import { CLI } from '../commands.js';
import { firstRelease } from '../first-release.js';
import { interleave, type Scale } from '../measure.js';

export type Side = 'ours' | 'first';

export const cliOfSide = (scale: Scale, side: Side): string => (side === 'ours' ? CLI : firstRelease(scale));

export const inTurns = <Sample>(scale: Scale, work: (side: Side, folder: string) => Promise<Sample>) =>
  interleave(scale, { ours: (folder) => work('ours', folder), first: (folder) => work('first', folder) });

export const BESIDE_FIRST = { beside: 'the first release' };
