import type { ApiFunction } from './catalog';
import { readRows } from './tsv';

/** What a HIP function means for GPU work. native/tracer/hip/role.h explains the fields. */
export interface Meaning {
  readonly role: string;
  readonly streamParameter: number;
  readonly perThread: boolean;
  /** If that parameter points to a struct: where the stream lies in it. */
  readonly streamOffset?: number;
}

export const NO_MEANING: Meaning = { role: 'None', streamParameter: -1, perThread: false };

const PER_THREAD = /_spt$/;
/** `kConfiguredStream` of role.h. */
const CONFIGURED_STREAM = -2;
/** Where the stream lies in the structs that describe a launch. */
const STREAM_OFFSETS: Record<string, number> = {
  'const hipLaunchConfig_t*': 32,
  'const HIP_LAUNCH_CONFIG*': 32,
  'hipLaunchParams*': 48,
  'hipFunctionLaunchParams*': 40,
};
let roles: RegExp | undefined;

/** One expression, with a group for each role. Every run asks for each of HIP's functions. */
function roleOf(name: string): string | undefined {
  roles ??= new RegExp(
    `^(?:${readRows('hip-roles.tsv')
      .map(([role, pattern]) => `(?<${role}>${pattern})`)
      .join('|')})$`,
  );
  const groups = roles.exec(name)?.groups;
  return groups && Object.keys(groups).find((role) => groups[role]);
}

/** Undefined for a function that has nothing to do with streams, graphs or waiting. */
export function meaningOf({ domain, table, name, parameters }: ApiFunction): Meaning | undefined {
  if (domain !== 'HIP_API') return undefined;
  const plainName = name.replace(PER_THREAD, '');
  const role = roleOf(plainName);
  const streamOffset = role && STREAM_OFFSETS[parameters[0]?.type.name];
  if (streamOffset) return { role, streamParameter: 0, perThread: false, streamOffset };
  if (name === 'hipLaunchByPtr' && role)
    return { role, streamParameter: CONFIGURED_STREAM, perThread: false };
  // The compiler's calls only pass a stream on to the launch that follows.
  const streamParameter =
    table === 'hip' ? parameters.findIndex(({ type }) => type.name === 'hipStream_t') : -1;
  const perThread = plainName !== name;
  if (!role && streamParameter < 0 && !perThread) return undefined;
  return { role: role ?? NO_MEANING.role, streamParameter, perThread };
}
