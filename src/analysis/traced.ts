import { DOMAINS, type Domain } from '../model/operation';
import type { Trace } from '../model/trace';

/** The flags that trace each topic of a report, and the domains that they fill. */
const SOURCES = {
  kernels: [/^kernel$/, ['KERNEL_DISPATCH']],
  copies: [/^memory-copy$/, ['MEMORY_COPY']],
  memory: [/^memory-allocation$/, ['MEMORY_ALLOCATION']],
  ranges: [/^marker$/, ['MARKER_API']],
  calls: [/^(hip|hsa|rccl|roc)/, DOMAINS.filter((domain) => /^(?!MARKER).*_API$/.test(domain))],
} satisfies Record<string, [RegExp, Domain[]]>;

export type Topic = keyof typeof SOURCES;
export const TOPICS = Object.keys(SOURCES) as Topic[];

/** No records mean that nothing happened only if they were asked for. */
export function isTraced(parts: readonly Trace[], topic: Topic): boolean {
  const [flag, domains] = SOURCES[topic];
  return parts.some(
    ({ settings, processes }) =>
      settings.sources.some((source) => flag.test(source)) ||
      processes.some(({ counts }) => domains.some((domain) => counts.has(domain))),
  );
}
