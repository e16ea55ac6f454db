import { givenFlags, rangesText } from '../../model/outcome/filters';
import { processesWithRecords, type Trace } from '../../model/trace';
import { recordBytes, withoutSmallDomains } from '../../model/views/minimum-data';
import type { OutputOptions } from '../output-options';

/** The filters that act on each process as it is written. */
export function recordFilters({ kernelFilter, allocationsOnly }: OutputOptions): string[] {
  return givenFlags({
    '--kernel-include-regex': kernelFilter?.include,
    '--kernel-exclude-regex': kernelFilter?.exclude,
    '--kernel-iteration-range': rangesText(kernelFilter?.iterations ?? []),
    '--allocations-only': allocationsOnly,
  });
}

/** Those, and `--minimum-output-data` if it leaves out a process, or in CSV a domain. */
export function outputFilters(trace: Trace, options: OutputOptions, isCsv: boolean): string[] {
  const { minimumBytes } = options;
  const leavesOut =
    minimumBytes > 0 &&
    processesWithRecords(trace).some((process) =>
      isCsv
        ? withoutSmallDomains(process, minimumBytes).counts.size < process.counts.size
        : recordBytes(process) < minimumBytes,
    );
  return [...recordFilters(options), ...givenFlags({ '--minimum-output-data': leavesOut })];
}
