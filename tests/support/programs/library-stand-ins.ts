// Builds the stand-ins for RCCL, rocDecode and rocJPEG, and a program that calls them, from the API tables.
import { catalog } from '../../../src/model/catalog/catalog.js';
import type { ValueType } from '../../../src/model/operation.js';
import { buildApp } from '../apps.js';
import { newestRuntime } from '../machine.js';
import { buildWithRegister } from './handshake.js';

export type Build = 'HANDSHAKE' | 'TABLE' | 'NO_TABLE';
export type Way = 'linked' | 'handle' | 'local' | 'deepbind';

/** A pointer that nobody follows is a number here, so that the program can print it. */
function cType({ kind, bytes }: ValueType): string {
  if (kind === 'text') return 'const char*';
  return kind === 'struct' ? `Struct${bytes}` : `uint${8 * bytes}_t`;
}

function functionsFlag(table: string): string {
  const entries = catalog()
    .filter((member) => member.table === table)
    .map(({ name, returns, parameters }) => {
      const declared = parameters.map(
        ({ type, output }, i) => `${output ? `${cType(output)}*` : cType(type)} a${i}`,
      );
      return `F(${cType(returns)}, ${name}, (${declared}), (${parameters.map((_, i) => `a${i}`)}))`;
    });
  return `-DFUNCTIONS=${entries.join(' ')}`;
}

/** Its programs need `newestRuntime`. */
export function newerRoctxStandIn(): Promise<string> {
  return buildWithRegister('stand-ins/rocprofiler-sdk-roctx_stand_in');
}

/** The command that calls every function of `table`. */
export async function libraryCalls(table: string, build: Build, way: Way): Promise<string[]> {
  const common = ['-O0', functionsFlag(table)];
  const runtime = newestRuntime;
  const buildLibrary = build === 'HANDSHAKE' ? buildWithRegister : buildApp;
  const library = await buildLibrary(`stand-ins/${table}_stand_in`, {
    runtime,
    shared: true,
    flags: [...common, `-D${build}`],
  });
  const flags = [...common, way === 'handle' ? `-DLIBRARY="${library}"` : library];
  if (way === 'linked' || way === 'handle') return [await buildApp('library_calls', { runtime, flags })];
  const plugin = await buildApp('library_calls', { runtime, flags, shared: true });
  return [await buildApp('load_plugin', { runtime }), way, plugin];
}
