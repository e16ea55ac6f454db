import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { addon } from '../../../src/base/addon/addon';
import { outputPrefixes } from '../../../src/cli/results/output-names';
import { expandPlaceholders, staticFolder, variablesNamedIn } from '../../../src/cli/results/placeholders';
import { RANK_VARIABLES, rankOf } from '../../../src/model/job/rank';
import type { Identity } from '../../../src/model/trace';
import { identity, SEEDED } from '../../support/made-up/memory-trace';

const LAUNCH = new Date(2025, 7, 9, 6, 5, 4);

function expand(pattern: string, who: Partial<Identity> = {}): string {
  return expandPlaceholders(pattern, identity({ command: ['./app', '2', '50'], ...who }), LAUNCH);
}

describe('placeholders', () => {
  test.each([
    ['%argv% %args% %tag% %argt%', 'app_2_50 2_50 app app2_50'],
    ['%arg0%-{arg2}-%arg3%-/_end', 'app-50-end'],
    ['%hostname%/%pid% {hostname}/{pid} %h/%p %h%pid%', 'node7/4100 node7/4100 node7/4100 node74100'],
    ['%ppid% %pgid% %psid% %psize%', '4000 3900 3800 1'],
    ['%cwd%/out', '/home/user/out'],
    ['%job% %j %rank% %r %size% %s %nid%', '0 0 0 0 1 1 4100'],
    ['%launch_date% %launch_time%', '2025-08-09 2025-08-09_06.05'],
    ['../100%/{other}/a%env{UNSET}%b', '../100%/{other}/ab'],
  ])('%j', (pattern, expected) => {
    expect(expand(pattern)).toBe(expected);
  });

  test('variables', () => {
    const environment = { V: ' /a b/c', SLURM_JOB_ID: '77', PMI_RANK: '3', PMI_SIZE: '8' };
    expect(expand('%env{V}%,%ENV{V}%,$env{V},$ENV{V},%q{V}', { environment })).toBe(
      Array(5).fill('a_b_c').join(),
    );
    expect(expand('%j %r %s %nid%', { environment })).toBe('77 3 8 3');
  });

  test('time formats', () => {
    const environment = { ROCPROF_DATE_FORMAT: '%Y/%b', ROCPROF_TIME_FORMAT: '%H%M%S' };
    expect(expand('%launch_date%/%launch_time%', { environment })).toBe('2025/Aug/060504');
  });

  test('values are expanded too, and cycles end', () => {
    const environment = { A: 'a%env{B}%', B: 'b%p', SELF: 'x%env{SELF}%' };
    expect(expand('%env{A}% %env{SELF}%', { environment })).toBe('ab4100 x%env{SELF}%');
    const doubling = Array.from({ length: 64 }, (_, i) => `%arg${i + 1}%%arg${i + 1}%%argv%`);
    expect(expand('%arg0%', { command: doubling }).length).toBeLessThanOrEqual(200);
  });

  test('long names keep both ends and stay apart', () => {
    const [a, b] = ['a', 'b'].map((middle) =>
      expand('%argv%_%pid%', { command: ['app', '漢'.repeat(300), middle, '漢'.repeat(300)] }),
    );
    expect(a).toMatch(/^app_漢+-+[0-9a-f]{8}-+漢+_4100$/);
    expect(a).not.toBe(b);
  });

  test('no value leaves the folder or overflows a name', () => {
    const value = fc.string({
      unit: fc.constantFrom('.', '..', '/', ' ', '_', '%cwd%', '%q{A}', 'é'.repeat(90)),
    });
    const unit = fc.constantFrom(
      '%q{A}',
      '.%q{A}',
      '%q{B}',
      '%arg1%',
      '%argv%',
      '%j',
      '%launch_date%',
      '/',
      'x',
    );
    const pattern = fc.string({ unit }).filter((text) => !text.startsWith('/'));
    const property = fc.property(pattern, pattern, value, value, (directory, file, A, B) => {
      const environment = { A, B, SLURM_JOB_ID: B, ROCPROF_DATE_FORMAT: A };
      const who = identity({ command: ['app', A, B], environment });
      const [prefix] = outputPrefixes([who], { directory: `/out/${directory}`, file }, LAUNCH);
      expect(resolve(`${prefix}_results.json`)).toMatch(/^\/out\//);
      for (const name of prefix.split('/')) expect(Buffer.byteLength(name)).toBeLessThanOrEqual(200);
    });
    fc.assert(property, { ...SEEDED, numRuns: 500 });
  });

  test('variablesNamedIn', () => {
    expect(variablesNamedIn('%env{A}%/$ENV{B}_%q{A}_%j_%launch_time%_%pid%')).toEqual([
      'A',
      'B',
      'SLURM_JOB_ID',
      'ROCPROF_TIME_FORMAT',
    ]);
    expect(variablesNamedIn('%rank%')).toEqual(RANK_VARIABLES);
  });

  test.each([
    ['out/a', 'out/a'],
    ['out/a/run-%pid%/b', 'out/a'],
    ['/%h', '/'],
    ['%cwd%/out', '.'],
    ['', '.'],
  ])('staticFolder(%j)', (pattern, expected) => {
    expect(staticFolder(pattern)).toBe(expected);
  });
});

test('strftime agrees with date(1)', () => {
  const format = `${[...'aAbBcCdDeFgGhHIjklmMpPrRsSTuUVwWxXyYzZ%'].map((letter) => `%${letter}`)} %-d %_m %0e %Ey %^a %10B`;
  const newYears = Array.from(
    { length: 60 },
    (_, i) => new Date(2020 + (i % 10), 0, i / 10 - 2, i % 24, i, i),
  );
  const times = [LAUNCH, ...newYears];
  const input = times.map((time) => `@${time.getTime() / 1000}\n`).join('');
  const env = { ...process.env, LC_ALL: 'C' };
  const truth = execFileSync('date', ['-f', '-', `+${format}`], { input, env, encoding: 'utf8' });
  expect(times.map((time) => addon.strftime(format, time.getTime() / 1000))).toEqual(
    truth.trimEnd().split('\n'),
  );
});

test('rankOf prefers Open MPI, then PMI, then RANK, then Slurm', () => {
  const slurm = { SLURM_PROCID: '4', SLURM_NTASKS: '40' };
  const torch = { ...slurm, RANK: '3', WORLD_SIZE: '30' };
  const pmi = { ...torch, PMI_RANK: '2', PMI_SIZE: '20' };
  const openMpi = { ...pmi, OMPI_COMM_WORLD_RANK: '1', OMPI_COMM_WORLD_SIZE: '10' };
  expect([openMpi, pmi, torch, slurm].map(rankOf)).toEqual(
    [1, 2, 3, 4].map((rank) => ({ rank, size: 10 * rank })),
  );
  expect(rankOf({ ...slurm, RANK: '0' })).toEqual({ rank: 0, size: 1 });
  expect(rankOf({ RANK: 'captain', PMI_RANK: '' })).toBeUndefined();
});

describe('outputPrefixes', () => {
  function prefixes(file: string, ...processes: Partial<Identity>[]): string[] {
    return outputPrefixes(processes.map(identity), { directory: 'out', file }, LAUNCH);
  }

  function rank(rank: number, pid: number): Partial<Identity> {
    return { pid, environment: { RANK: String(rank), WORLD_SIZE: '2' } };
  }

  test("a lone process keeps rocprofv3's name", () => {
    expect(prefixes('run', { environment: { RANK: '0', WORLD_SIZE: '1' } })).toEqual(['out/run']);
    expect(prefixes('/elsewhere/%p', {})).toEqual(['/elsewhere/4100']);
  });

  test('ranks are told apart, unless the name does that', () => {
    expect(prefixes('run', rank(0, 10), rank(1, 11))).toEqual(['out/run_rank0', 'out/run_rank1']);
    expect(prefixes('%r/run', rank(1, 11))).toEqual(['out/1/run']);
    expect(prefixes('run%q{RANK}', rank(1, 11))).toEqual(['out/run1']);
  });

  test('then come the pid and a counter', () => {
    expect(prefixes('run', rank(0, 10), rank(1, 11), rank(1, 12), rank(1, 12))).toEqual([
      'out/run_rank0',
      'out/run_rank1_pid11',
      'out/run_rank1_pid12',
      'out/run_rank1_pid12_2',
    ]);
  });

  test("a suffix never takes another process's own name", () => {
    const processes = ['a', 'a', 'a_pid1'].map((name, i) => ({ pid: i + 1, command: [name] }));
    expect(prefixes('%tag%', ...processes)).toEqual(['out/a_pid1_2', 'out/a_pid2', 'out/a_pid1']);
  });
});
