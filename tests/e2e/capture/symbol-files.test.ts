// Odd binaries, and symbolizers that misbehave. Shell scripts stand in for the latter.
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execaSync } from 'execa';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { findFrames } from '../../../src/capture/symbols/binary';
import { openDebugFile } from '../../../src/capture/symbols/debug-file';
import { ElfFile } from '../../../src/capture/symbols/elf';
import { withoutSuffix } from '../../../src/capture/symbols/functions';
import { findSymbolizers } from '../../../src/capture/symbols/symbolizers';
import { CELLS } from '../../support/damage/damage.js';
import { tempFolder } from '../../support/index.js';
import { loadedNow, symbolizerStandIn } from '../../support/symbols.js';

const BUILD_ID = 'abcdef0123456789';
const NO_LIMIT = 1e9;

let library: string;
let address: number;
beforeAll(() => {
  library = join(tempFolder(), 'libone.so');
  const input = '\n\nint one(void) { return 1; }';
  execaSync({ input })`gcc -g -shared -nostdlib -Wl,--build-id=0x${BUILD_ID} -x c - -o ${library}`;
  address = Number.parseInt(/(\w+) T one/.exec(execaSync`nm ${library}`.stdout)?.[1] ?? '', 16);
});

function found(path: string, paths: string[] = [], deadlineMs = NO_LIMIT, buildId = BUILD_ID) {
  const { frames, lack } = findFrames(loadedNow(path, buildId), [address], { paths, deadlineMs });
  return [frames[0][0].function, frames[0][0].line, lack];
}

test('a symbolizer that hangs is stopped, and the names stay', () => {
  const { path } = symbolizerStandIn('exec sleep 600');
  expect(found(library, [path], performance.now() + 100)).toEqual(['one', 0, 'late']);
});

test('addr2line takes over from one that fails, whose half answer is not used', () => {
  const { path } = symbolizerStandIn(`printf '0x${address.toString(16)}\\nhalf\\nhalf.c:9\\n'; exit 1`);
  const addr2line = execaSync`which addr2line`.stdout;
  expect(found(library, [path])).toEqual(['one', 0, 'failed']);
  expect(found(library, [path, addr2line])).toEqual(['one', 3, undefined]);
});

test('a binary that is replaced while the symbolizer reads it has only addresses', () => {
  const copy = join(tempFolder(), 'libone.so');
  writeFileSync(copy, readFileSync(library));
  const { path } = symbolizerStandIn(`cat >/dev/null; echo >>'${copy}'`);
  expect(found(copy, [path])).toEqual(['', 0, 'changed']);
});

test('a debug file is found by its build id', () => {
  const folder = tempFolder();
  const [stripped, debug] = [
    join(folder, 'libone.so'),
    join(folder, `.build-id/ab/${BUILD_ID.slice(2)}.debug`),
  ];
  mkdirSync(dirname(debug), { recursive: true });
  execaSync`objcopy --only-keep-debug ${library} ${debug}`;
  execaSync`objcopy --strip-all ${library} ${stripped}`;
  const binary = ElfFile.open(stripped) as ElfFile;
  const file = openDebugFile(binary, folder);
  expect(file?.path).toBe(debug);
  for (const each of [binary, file]) each?.close();
});

test('what is no ELF file has only addresses', () => {
  const [pipe, empty] = ['pipe', 'empty'].map((name) => join(tempFolder(), name));
  execaSync`mkfifo ${pipe}`;
  writeFileSync(empty, '');
  for (const path of [pipe, empty, tempFolder(), import.meta.filename])
    expect(found(path, [], NO_LIMIT, '').slice(0, 2)).toEqual(['', 0]);
});

test('no damage to an ELF file throws', () => {
  const whole = readFileSync(library);
  const sections = Number(whole.readBigUInt64LE(40));
  const cellIn = (from: number, to: number) => fc.integer({ min: from / 4, max: to / 4 - 1 });
  const edit = fc.tuple(fc.oneof(cellIn(0, 800), cellIn(sections, whole.length)), fc.constantFrom(...CELLS));
  const path = join(tempFolder(), 'damaged.so');
  let named = 0;
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 40, size: 'max' }), fc.nat(8 * whole.length), (edits, size) => {
      const bytes = Buffer.from(whole);
      for (const [cell, value] of edits) bytes.writeUInt32LE(value, 4 * cell);
      writeFileSync(path, bytes.subarray(0, size));
      if (found(path)[0] === 'one') named++;
    }),
    { seed: 1, numRuns: 400 },
  );
  expect(named).toBeGreaterThan(20);
});

test("ROCm's symbolizer comes first, then PATH's, and then the newest with a version", () => {
  const [given, loaded, onPath] = Array.from({ length: 3 }, () => symbolizerStandIn(''));
  const runtimes = [join(loaded.env.ROCM_PATH, 'lib/libamdhip64.so.7')];
  expect(findSymbolizers(runtimes, given.env)).toEqual([given.path]);
  expect(findSymbolizers(runtimes, { PATH: dirname(onPath.path) })).toEqual([loaded.path]);

  const versions = tempFolder();
  for (const version of [9, 19]) symlinkSync(onPath.path, join(versions, `llvm-symbolizer-${version}`));
  const [installed] = findSymbolizers([], {});
  expect(findSymbolizers([], { PATH: `${versions}:${dirname(onPath.path)}` })).toEqual([
    installed ?? onPath.path,
  ]);
  expect(findSymbolizers([], { PATH: versions })).toEqual([
    installed ?? join(versions, 'llvm-symbolizer-19'),
  ]);
});

test.each([
  ['_Z4stepi.part.0.cold', '_Z4stepi'],
  ['step.isra.0', 'step'],
  ['_ZL4stepi.llvm.8734', '_ZL4stepi'],
  ['main._omp_fn.1', 'main'],
  ['memcpy@@GLIBC_2.14', 'memcpy'],
  ['main.colder', 'main.colder'],
])('%s is part of %s', (symbol, whole) => expect(withoutSuffix(symbol)).toBe(whole));
