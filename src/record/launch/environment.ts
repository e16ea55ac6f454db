import { basename, dirname } from 'node:path';
import { UserError } from '../../base/errors';
import { KOKKOS_CONNECTOR, TRACER_LIBRARY } from '../../base/paths';

/** `default` sets what has no value. `prepend` and `append` add to a colon-separated list, and keep what the user has in it. */
export interface EnvironmentEdit {
  readonly how: 'set' | 'default' | 'prepend' | 'append';
  readonly name: string;
  readonly value: string;
}

const EDIT_LETTERS = { set: '=', default: '?', prepend: '<', append: '>' } as const;

/** As the stub and the tracer read it: see native/protocol/variables.h. */
export const spelled = ({ how, name, value }: EnvironmentEdit): string =>
  `${EDIT_LETTERS[how]}${name}=${value}`;

/** Whether this value of ROCPROF_TS_UNTRACED leaves a process out. */
export const isLeftOut = (value = ''): boolean => value !== '' && value !== '0';

/** All that the program's environment gains. `collector` is how its tracer finds us. */
export function tracingEnvironment(
  collector: Readonly<Record<string, string>>,
  preload: readonly string[],
  more: readonly EnvironmentEdit[] = [],
): EnvironmentEdit[] {
  // Without HSA_TOOLS_ROCPROFILER_V1_TOOLS, a ROCr that has met another tool's handshake would not load ours.
  const variables = { ...collector, ...outerRuns(process.env), HSA_TOOLS_ROCPROFILER_V1_TOOLS: '1' };
  const edits: EnvironmentEdit[] = [
    ...Object.entries(variables).map(([name, value]): EnvironmentEdit => ({ how: 'set', name, value })),
    // AddressSanitizer would end a program in which its library is not the first.
    { how: 'prepend', name: 'ASAN_OPTIONS', value: 'verify_asan_link_order=0' },
    ...preload.toReversed().map((value): EnvironmentEdit => ({ how: 'prepend', name: 'LD_PRELOAD', value })),
    ...preloadTracer(),
    ...more,
  ];
  // From this the tracer makes the same edits for a child that has lost them.
  const value = edits
    .map(spelled)
    .map((edit) => `${Buffer.byteLength(edit)}${edit}`)
    .join('');
  return [...edits, { how: 'set', name: 'ROCPROF_TS_EDITS', value }];
}

/** If we run under another rocprof-ts, our processes must tell it that it misses them. */
function outerRuns(environment: NodeJS.ProcessEnv): Record<string, string> {
  const runs = [environment.ROCPROF_TS_OUTER_RUNS, environment.ROCPROF_TS_COLLECTOR].filter(Boolean);
  return runs.length > 0 && !isLeftOut(environment.ROCPROF_TS_UNTRACED)
    ? { ROCPROF_TS_OUTER_RUNS: runs.join() }
    : {};
}

/** Has Kokkos load our connector. Its older releases read only the second variable. */
export function kokkosEnvironment(environment: NodeJS.ProcessEnv): EnvironmentEdit[] {
  return ['KOKKOS_TOOLS_LIBS', 'KOKKOS_PROFILE_LIBRARY'].map((name) => {
    if (!environment[name]) return { how: 'default', name, value: KOKKOS_CONNECTOR };
    throw new UserError(`${name} names a tool, and Kokkos loads only one. Unset it, or drop --kokkos-trace.`);
  });
}

/** `environment` as the stub would edit it. */
export function edited(environment: NodeJS.ProcessEnv, edits: readonly EnvironmentEdit[]): NodeJS.ProcessEnv {
  const { ROCPROF_TS_UNTRACED: _, ...result } = environment;
  for (const { how, name, value } of edits) {
    const old = result[name];
    if (old && how !== 'set' && (how === 'default' || old.split(/[: ]/).includes(value))) continue;
    result[name] = how === 'set' || !old ? value : how === 'prepend' ? `${value}:${old}` : `${old}:${value}`;
  }
  return result;
}

/** The loader splits LD_PRELOAD at spaces too, and has no way to escape one. Its search path allows them. */
function preloadTracer(): EnvironmentEdit[] {
  if (TRACER_LIBRARY.includes(':')) {
    throw new UserError(
      `the loader cannot preload ${TRACER_LIBRARY}. Install rocprof-ts where the path has no colon.`,
    );
  }
  if (!TRACER_LIBRARY.includes(' ')) return [{ how: 'append', name: 'LD_PRELOAD', value: TRACER_LIBRARY }];
  return [
    { how: 'append', name: 'LD_LIBRARY_PATH', value: dirname(TRACER_LIBRARY) },
    { how: 'append', name: 'LD_PRELOAD', value: basename(TRACER_LIBRARY) },
  ];
}
