import { basename } from 'node:path';
import { DOMAINS } from '../../model/domains';

/** A file of kernels is not named after its domain, and a file of calls may lack the `_api`. */
const TRACES = ['kernel', ...DOMAINS.map((domain) => domain.replace(/_API$/, '(_api)?'))].join('|');
const ENDING = new RegExp(
  `((^|_)(results|agent_info|(${TRACES})_trace))?(\\.pt\\.trace)?(\\.\\w+)?(\\.gz)?$`,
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
