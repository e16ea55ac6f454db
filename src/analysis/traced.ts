import { DOMAINS, type Domain, SOURCES } from '../model/domains';
import { isApiCall } from '../model/operation';
import type { Trace } from '../model/trace';

/** The domains that fill each topic of a report. */
const DOMAINS_OF = {
  kernels: ['KERNEL_DISPATCH'],
  copies: ['MEMORY_COPY'],
  memory: ['MEMORY_ALLOCATION'],
  ranges: ['MARKER_API'],
  calls: DOMAINS.filter((domain) => isApiCall({ domain })),
} satisfies Record<string, Domain[]>;

export type Topic = keyof typeof DOMAINS_OF;
export const TOPICS = Object.keys(DOMAINS_OF) as Topic[];

/** No records mean that nothing happened only if they were asked for. */
export function isTraced(parts: readonly Trace[], topic: Topic): boolean {
  const domains: readonly Domain[] = DOMAINS_OF[topic];
  const sources = SOURCES.filter(({ domain }) => domains.includes(domain));
  return parts.some(
    ({ settings, processes }) =>
      sources.some(({ name }) => settings.sources.includes(name)) ||
      processes.some(({ counts }) => domains.some((domain) => counts.has(domain))),
  );
}
