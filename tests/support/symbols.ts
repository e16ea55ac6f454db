// For tests of how addresses become names and lines.
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { openCapture } from '../../src/capture/open';
import type { LoadedBinary } from '../../src/capture/symbols/binary';
import { findSymbolizers } from '../../src/capture/symbols/symbolizers';
import type { Table } from '../../src/model/batch';
import { tempFolder } from './temp.js';

/** The stacks of the rows that have one, and the notes, of all processes. */
export function stacksIn(capture: string, table: Table) {
  const { processes, close } = openCapture(capture);
  const stacks = processes.flatMap((process) =>
    Array.from(process.read(table), (batch) => [...batch.stack.subarray(0, batch.length)])
      .flat()
      .filter(Boolean)
      .map((stack) => process.stacks?.at(stack) ?? []),
  );
  const notes = processes.flatMap((process) => process.stacks?.notes ?? []);
  close();
  return { stacks, notes };
}

export function loadedNow(path: string, buildId = ''): LoadedBinary {
  const { size, mtimeNs } = statSync(path, { bigint: true });
  return { path, buildId, bytes: `${size}`, modifiedNs: `${mtimeNs}` };
}

/** A shell script in the place where a ROCm has its llvm-symbolizer. */
export function symbolizerStandIn(script: string) {
  const root = tempFolder();
  const path = join(root, 'lib/llvm/bin/llvm-symbolizer');
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { path, env: { ROCM_PATH: root } };
}

/** The real one, which first notes its arguments and the debuginfod servers that it is given. */
export function loggingSymbolizer() {
  const file = join(tempFolder(), 'log');
  writeFileSync(file, '');
  const [real] = findSymbolizers([], process.env);
  const log = () => readFileSync(file, 'utf8');
  return {
    ...symbolizerStandIn(`echo "$DEBUGINFOD_URLS $*" >>'${file}'\nexec '${real}' "$@"`),
    log,
    binaries: () => Array.from(log().matchAll(/--exe=(.*)/g), ([, path]) => basename(path)),
  };
}
