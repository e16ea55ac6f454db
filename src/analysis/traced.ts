import { DOMAINS, type Domain, SOURCES } from '../model/domains';
import { isApiCall } from '../model/operation';
import type { Trace } from '../model/trace';

/** The domains that show each activity of a program. */
const DOMAINS_OF = {
  kernels: ['KERNEL_DISPATCH'],
  copies: ['MEMORY_COPY'],
  memory: ['MEMORY_ALLOCATION'],
  ranges: ['MARKER_API'],
  calls: DOMAINS.filter((domain) => isApiCall({ domain })),
} satisfies Record<string, Domain[]>;

export type Activity = keyof typeof DOMAINS_OF;
export const ACTIVITIES = Object.keys(DOMAINS_OF) as Activity[];

/** Whether an activity was traced. Only then does a lack of records mean that it did not happen. */
export function isTraced(parts: readonly Trace[], activity: Activity): boolean {
  const domains: readonly Domain[] = DOMAINS_OF[activity];
  const sources = SOURCES.filter(({ domain }) => domains.includes(domain));
  return parts.some(
    ({ settings, processes }) =>
      sources.some(({ name }) => settings.sources.includes(name)) ||
      processes.some(({ counts }) => domains.some((domain) => counts.has(domain))),
  );
}
