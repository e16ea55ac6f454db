/** Each `--<name>-trace` flag that stands for one thing, and the tables under schemas/api that it turns on. */
export const SOURCES = {
  'hip-runtime': { help: 'hip* calls', tables: ['hip'] },
  'hip-compiler': { help: '__hip* calls, which the compiler generates', tables: ['hip_compiler'] },
  marker: { help: 'roctx marks and ranges', tables: ['marker', 'marker_control'] },
} as const;

export type Source = keyof typeof SOURCES;

/** The flags that stand for several others, in the order in which they expand. */
export const AGGREGATES = {
  hip: { help: 'all HIP calls', members: ['hip-runtime', 'hip-compiler'] },
} as const;

export type TracingFlag = Source | keyof typeof AGGREGATES;

const DEFAULT_SOURCES: readonly Source[] = ['hip-runtime', 'marker'];

/** An aggregate fills only the members that are still unset, so an explicit value wins wherever it stands. */
export function chooseSources(given: ReadonlyMap<TracingFlag, boolean>): Set<Source> {
  if (given.size === 0) return new Set(DEFAULT_SOURCES);
  const values = new Map(given);
  for (const [aggregate, { members }] of Object.entries(AGGREGATES)) {
    if (!values.get(aggregate as TracingFlag)) continue;
    for (const member of members) values.set(member, values.get(member) ?? true);
  }
  return new Set((Object.keys(SOURCES) as Source[]).filter((source) => values.get(source)));
}
