import type { ApiFunction } from './catalog';
import { readRows } from './tsv';

/** What a HIP function means for GPU work. native/tracer/hip/role.h explains the fields. */
export interface Meaning {
  readonly role: string;
  readonly streamParameter: number;
  readonly perThread: boolean;
}

export const NO_MEANING: Meaning = { role: 'None', streamParameter: -1, perThread: false };

const PER_THREAD = /_spt$/;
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
  // The compiler's calls only pass a stream on to the launch that follows.
  const streamParameter =
    table === 'hip' ? parameters.findIndex(({ type }) => type.name === 'hipStream_t') : -1;
  const perThread = plainName !== name;
  if (!role && streamParameter < 0 && !perThread) return undefined;
  return { role: role ?? NO_MEANING.role, streamParameter, perThread };
}
