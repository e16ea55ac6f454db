// The `--<name>-trace` flags: one for each source of model/domains.ts, and those that stand for several.
import { DOMAIN_ROWS, type Domain, SOURCES } from '../../model/domains';
import type { Variable } from './flags';

interface TracingFlag {
  readonly name: string;
  readonly short?: string;
  readonly help: string;
  readonly variable?: Variable;
}

const USUAL = SOURCES.filter(({ domain }) => !DOMAIN_ROWS[domain].onlyIfNamed);
const ONLY_IF_NAMED = SOURCES.filter(({ domain }) => DOMAIN_ROWS[domain].onlyIfNamed);

const SINGLE: readonly TracingFlag[] = [
  ...USUAL.map(({ name, help, setting }) => ({ name, help, variable: { name: setting.toUpperCase() } })),
  // Kokkos has no domain: its connector makes roctx calls.
  { name: 'kokkos', help: "Kokkos's kernels and regions; sets --marker-trace and --kernel-rename" },
  ...ONLY_IF_NAMED.map(({ name, help }) => ({ name, help: `${help}; only if named` })),
];

const sourcesOf = (domain: Domain): string[] => DOMAIN_ROWS[domain].sources.map(({ name }) => name);
const BEYOND_RUNTIMES = USUAL.filter(({ domain }) => domain !== 'HIP_API' && domain !== 'HSA_API').map(
  ({ name }) => name,
);

/** In the order in which they expand. */
const AGGREGATES = [
  {
    name: 'sys',
    short: '-s',
    help: "all of ROCm's calls, markers and GPU work",
    members: ['hip', 'hsa', ...BEYOND_RUNTIMES],
  },
  {
    name: 'runtime',
    short: '-r',
    help: 'the same without HSA calls and __hip* calls',
    members: ['hip-runtime', ...BEYOND_RUNTIMES],
  },
  { name: 'hip', help: 'all HIP calls', members: sourcesOf('HIP_API') },
  { name: 'hsa', help: 'all HSA calls', members: sourcesOf('HSA_API') },
];

export const TRACING_FLAGS: readonly TracingFlag[] = [...AGGREGATES, ...SINGLE];

/** An aggregate fills only the members that are still unset, so an explicit value wins wherever it stands. */
export function chooseSources(given: ReadonlyMap<string, boolean>): Set<string> {
  const values = new Map<string, boolean>(given.size > 0 ? given : [['runtime', true]]);
  for (const { name, members } of AGGREGATES) {
    if (!values.get(name)) continue;
    for (const member of members) values.set(member, values.get(member) ?? true);
  }
  if (values.get('kokkos')) values.set('marker', values.get('marker') ?? true);
  return new Set(SINGLE.map(({ name }) => name).filter((name) => values.get(name)));
}
