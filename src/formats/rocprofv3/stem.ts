import { basename } from 'node:path';

const TRACES =
  'kernel|memory_copy|memory_allocation|scratch_memory|runtime_initialization|code_object|ompt|(hip|hsa|marker|rccl|rocdecode|rocjpeg)(_api)?';
const ENDING = new RegExp(`((^|_)(results|agent_info|(${TRACES})_trace))?(\\.\\w+)?(\\.gz)?$`, 'i');

/** The `-o` that a file was written under, expanded: `run` for `run_kernel_trace.csv`. */
export function stemOf(path: string): string {
  return basename(path).replace(ENDING, '');
}
