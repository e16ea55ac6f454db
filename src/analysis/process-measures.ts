// All that is measured of one process.

import type { ProcessCalls } from './calls/calls';
import type { GpuTime } from './gpu/gpu-time';
import type { ProcessParts } from './gpu/process-parts';
import type { ProcessWork } from './gpu/work';
import type { Diagnosis } from './idle/diagnosis';
import type { Waits } from './job/waits';
import type { Exposure } from './lines/exposure';
import type { Subject } from './subjects';

export interface ProcessMeasures extends ProcessParts, Diagnosis {
  readonly subject: Subject;
  readonly work: ProcessWork;
  readonly calls: ProcessCalls;
  readonly gpus: readonly GpuTime[];
  /** Set if it has call stacks. */
  readonly exposure?: Exposure;
  /** Set if it exchanged anything with other ranks in its steady state. */
  readonly waits?: Waits;
  readonly usesPyTorch: boolean;
  /** Undefined if the trace cannot tell. */
  readonly leaks?: ProcessCalls['leaks'];
}
