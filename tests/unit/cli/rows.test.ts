// What must agree with the rows of domains and flags.
import { expect, test } from 'vitest';
import { parseCommandLine } from '../../../src/cli/flags/options';
import { convertCommand } from '../../../src/cli/flags/output-flags';
import { readRows } from '../../../src/model/catalog/tsv';
import { SOURCES } from '../../../src/model/domains';
import { emptyProcess } from '../../../src/model/empty-process';
import { recordBytes } from '../../../src/model/views/minimum-data';
import { identity } from '../../support/made-up/memory-trace';

test("each API table is turned on by a source of its own domain, but for OpenMP's categories", () => {
  const declared = readRows('tables.tsv').map(([table, , , domain]) => `${domain} ${table}`);
  const turnedOn = SOURCES.flatMap(({ domain, tables }) => tables.map((table) => `${domain} ${table}`));
  expect(turnedOn.sort()).toEqual(declared.filter((it) => !it.startsWith('OMPT ')).sort());
});

test("a scratch record weighs as much as rocprofiler-sdk's struct with allocation_size", () => {
  const counts = new Map([['SCRATCH_MEMORY', 1]] as const);
  expect(recordBytes({ ...emptyProcess(identity()), counts })).toBe(96);
});

test('the suggested convert command repeats every option that shapes the files', () => {
  const flags = [
    '-f pftrace --merge --stats --output-config --group-by-queue --allocations-only -M -T --kernel-rename -S -D',
    '--kernel-include-regex=a --kernel-exclude-regex=b --kernel-iteration-range=1,3-4 --summary-groups c d',
    '-u msec --summary-output-file e -A absolute --minimum-output-data 2',
  ].join(' ');
  const suggestionFor = (words: string[]) =>
    convertCommand('x', ['pftrace'], parseCommandLine([...words, '--', './app']).output);
  expect(suggestionFor(flags.split(' '))).toBe(`rocprof-ts convert x ${flags}`);
  expect(suggestionFor([])).toBe('rocprof-ts convert x -f pftrace');
});
