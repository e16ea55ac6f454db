// All that is measured of one process.

import type { ProcessCalls } from './calls';
import type { Diagnosis } from './diagnosis';
import type { GpuTime } from './gpu-time';
import type { Waits } from './job/waits';
import type { Exposure } from './lines/exposure';
import type { ProcessParts } from './process-parts';
import type { Subject } from './subjects';
import type { ProcessWork } from './work';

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
