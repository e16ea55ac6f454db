import type { Domain } from '../operation';
import type { Process } from '../trace';

/** What a record weighs in rocprofv3's buffers, so that a threshold means the same here. Scratch is our estimate. */
const RECORD_BYTES: Partial<Record<Domain, number>> = {
  HIP_API: 176,
  KERNEL_DISPATCH: 184,
  MEMORY_COPY: 96,
  SCRATCH_MEMORY: 88,
  MEMORY_ALLOCATION: 88,
};
const PLAIN_CALL_BYTES = 64;

const bytesOf = ([domain, count]: readonly [Domain, number]): number =>
  count * (RECORD_BYTES[domain] ?? PLAIN_CALL_BYTES);

/** What `--minimum-output-data` is compared with. */
export function recordBytes({ counts }: Process): number {
  return [...counts].reduce((sum, entry) => sum + bytesOf(entry), 0);
}

/** The same process with only the domains that reach `minimumBytes` by themselves. */
export function withoutSmallDomains(process: Process, minimumBytes: number): Process {
  const counts = new Map([...process.counts].filter((entry) => bytesOf(entry) >= minimumBytes));
  return {
    ...process,
    counts,
    read: (table, domains = [...counts.keys()]) =>
      process.read(
        table,
        domains.filter((domain) => counts.has(domain)),
      ),
  };
}
