import type { Process } from './trace';

/** What it takes to understand a process's rows. One that still runs has this much, and it grows. */
export type ProcessView = Pick<
  Process,
  | 'pid'
  | 'originNs'
  | 'operations'
  | 'names'
  | 'agents'
  | 'codeObjects'
  | 'kernels'
  | 'hostFunctions'
  | 'stacks'
>;
