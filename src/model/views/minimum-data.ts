import { DOMAIN_ROWS, type Domain } from '../domains';
import type { Process } from '../trace';

/** What the records weigh in rocprofv3's buffers, so that a threshold means the same here. */
const bytesOf = ([domain, count]: readonly [Domain, number]): number =>
  count * DOMAIN_ROWS[domain].recordBytes;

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
