import { basename } from 'node:path';
import { DOMAINS } from '../../model/domains';

/** The files of kernels, and three of `rocpd convert`, are not named after a domain. */
const OTHERS = ['kernel', 'regions', 'graph_launch', 'hip_event'];
/** A file of calls may lack the `_api`. */
const TRACES = [...OTHERS, ...DOMAINS.map((domain) => domain.replace(/_API$/, '(_api)?'))].join('|');
const ENDING = new RegExp(
  `((^|_)(results|agent_info|(spm_)?counter_collection|(${TRACES})_trace))?(\\.pt\\.trace|\\.chrome(?=\\.json))?(\\.\\w+)?(\\.gz)?$`,
  'i',
);

/** The `-o` that a file was written under, expanded: `run` for `run_kernel_trace.csv`. */
export function stemOf(path: string): string {
  return basename(path).replace(ENDING, '');
}

/** The same with its folder: how the paths of all the files of its process begin. */
export function prefixOf(path: string): string {
  return path.slice(0, -basename(path).length) + stemOf(path);
}
