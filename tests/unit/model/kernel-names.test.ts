import { afterEach, expect, test, vi } from 'vitest';
import { addon } from '../../../src/base/addon/addon';
import { type Batch, createBatch, type Table } from '../../../src/model/batch';
import type { Kernel } from '../../../src/model/code';
import { namesIn } from '../../../src/model/names';
import type { Process } from '../../../src/model/trace';
import { type KernelNaming, nameKernels } from '../../../src/model/views/kernel-names';
import { memoryProcess } from '../../support/made-up/memory-trace';

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

interface Launch {
  symbol: string;
  range?: string;
}

function named(launches: Launch[], naming: Partial<KernelNaming> = {}, idle: string[] = []): Process {
  const symbols = [...launches.map(({ symbol }) => symbol), ...idle];
  const names = [...new Set(launches.flatMap(({ symbol, range = '' }) => [symbol, range]))];
  const batch = createBatch('dispatches');
  batch.length = launches.length;
  for (const [row, { symbol, range }] of launches.entries()) {
    batch.name[row] = names.indexOf(symbol);
    batch.range[row] = range === undefined ? 0 : 1;
    batch.rangeName[row] = names.indexOf(range ?? '');
  }
  const process = {
    ...memoryProcess(),
    names: namesIn(names),
    kernels: new Map(symbols.map((symbol, index) => [index + 1, { symbol } as Kernel])),
    read: <T extends Table>() => [batch as unknown as Batch<T>],
  };
  return nameKernels(process, { mangled: false, truncate: false, rename: false, ...naming });
}

function shown(process: Process): string[] {
  return [...process.read('dispatches')].flatMap(({ name, length }) =>
    Array.from(name.subarray(0, length), (index) => process.names.at(index)),
  );
}

const nameOf = (symbol: string, naming?: Partial<KernelNaming>) => shown(named([{ symbol }], naming))[0];

test.for([
  ['_ZN2ns5scaleIfEEvPT_.kd', 'void ns::scale<float>(float*)', 'scale'],
  ['_ZN12_GLOBAL__N_14fillEPA4_i.kd', '(anonymous namespace)::fill(int (*) [4])', 'fill'],
  ['_Z4eachIZ4mainEUliE_EvT_.kd', 'void each<main::{lambda(int)#1}>(main::{lambda(int)#1})', 'each'],
  ['_Z3tagB5cxx11v.kd', 'tag[abi:cxx11]()', 'tag'],
  ['_Z4lessIXltLi1ELi2EEEvv.kd', 'void less<(1)<(2)>()', 'less'],
  [
    '_Z4castPDF16_PDF16bi.kd',
    expect.stringMatching(/^cast\(_Float16\*, \S*(bf16|bfloat16_t)\*, int\)$/),
    'cast',
  ],
  ['plain.kd', 'plain', 'plain'],
  ['f.kd', 'f', 'f'],
  ['_Z9broken.kd', '_Z9broken', '_Z9broken'],
  ['--help.kd', '--help', '--help'],
])('%s', ([symbol, demangled, truncated]) => {
  expect(nameOf(symbol)).toEqual(demangled);
  expect(nameOf(symbol, { mangled: true })).toBe(symbol);
  expect(nameOf(symbol, { mangled: true, truncate: true })).toBe(truncated);
});

test('renaming leaves the real names, and kernels that show alike share one name', () => {
  const launches = [
    { symbol: '_Z3addPff.kd' },
    { symbol: '_Z3addPii.kd' },
    { symbol: '_Z3addPff.kd', range: 'plain.kd' },
    { symbol: 'plain.kd', range: '' },
  ];
  expect(shown(named(launches, { truncate: true }))).toEqual(['add', 'add', 'add', 'plain']);
  const process = named(launches, { truncate: true, rename: true });
  expect(shown(process)).toEqual(['add', 'add', 'plain.kd', '']);
  expect(shown(process)).toEqual(['add', 'add', 'plain.kd', '']);
  const all = Array.from({ length: process.names.length }, (_, index) => process.names.at(index));
  expect(new Set(all).size).toBe(all.length);
  expect(['_Z3addPff.kd', '_Z3addPff', 'plain.kd'].map(process.namesOf)).toEqual([
    { formatted: 'add', demangled: 'add(float*, float) [clone .kd]', truncated: 'add' },
    { formatted: 'add', demangled: 'add(float*, float)', truncated: 'add' },
    { formatted: 'plain', demangled: 'plain.kd', truncated: 'plain.kd' },
  ]);
});

/** It has 400 parameters, since c++filt gives up at about a thousand. */
function longKernel(name: string, typeLength = 10) {
  const types = Array.from({ length: 400 }, (_, index) => `Type${index}`.padEnd(typeLength, '_'));
  return {
    symbol: `_Z${name.length}${name}${types.map((type) => type.length + type).join('')}.kd`,
    expected: `${name}(${types.join(', ')})`,
  };
}

test('long names are demangled, more than one command line holds', () => {
  const kernels = Array.from({ length: 600 }, (_, index) => longKernel(`gemm${index}`, index ? 10 : 150));
  expect(shown(named(kernels))).toEqual(kernels.map(({ expected }) => expected));
});

test('with no program to demangle it, a long name stays mangled', () => {
  vi.stubEnv('PATH', '/nonexistent');
  vi.stubEnv('ROCM_PATH', '/nonexistent');
  const { symbol } = longKernel('gemm');
  expect(shown(named([{ symbol }, { symbol: '_Z1fv.kd' }]))).toEqual([symbol.slice(0, -3), 'f()']);
});

test('kernels that were not launched are demangled only on demand', () => {
  const demangle = vi.spyOn(addon, 'demangle');
  const process = named([{ symbol: '_Z1fv.kd' }], {}, ['_Z1gv.kd']);
  expect(demangle.mock.calls).toEqual([['_Z1fv']]);
  expect(process.namesOf('_Z1gv.kd').formatted).toBe('g()');
});

test.each(['mL', 'ls', 'gt', 'lt', 'rs', 'le', 'ge', 'lS', 'rS', 'ss', 'pm', 'ix', 'cl'])(
  '-T gives the kernel whose lambda is of the operator %s',
  (operator) => {
    const symbol = `_Z4eachIZN3Vec${operator}EiEUliE_EvT_.kd`;
    expect(shown(named([{ symbol }], { truncate: true }))).toEqual(['each']);
  },
);
