// What a 5% gate must catch and must let pass, on traces from a physical GPU and on written ones.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { compare } from '../../../src/report/diff/compare';
import type { Report } from '../../../src/report/report';
import { projectRoot } from '../../setup/cache.mjs';
import { tempFolder } from '../../support/index.js';
import { unpacked } from '../../support/kineto.js';
import { cli, diffOf, refusal, reportOn, saved } from '../../support/subcommands.js';

const GATE = ['--max-slowdown', '5%'];
const US = 1000;

describe('on a physical GPU', () => {
  const pathOf = (name: string) => join(projectRoot, `tests/fixtures/planted/${name}.pt.trace.json.gz`);
  const regressions = (base: Report, next: Report) =>
    compare([base], [next], { max_slowdown: 0.05 }).regressions;
  let repeats: Report[];
  beforeAll(async () => {
    repeats = await Promise.all([1, 2, 3, 4, 5, 6].map((it) => reportOn(pathOf(`run${it}`))));
  });

  test('repeats pass each other in every order, and a wider model fails against each', async () => {
    expect(repeats.flatMap((base) => repeats.flatMap((next) => regressions(base, next)))).toEqual([]);
    const wider = await reportOn(pathOf('wider'));
    for (const base of repeats)
      expect(regressions(base, wider)).toContainEqual({
        limit: 'max_slowdown',
        section: 'families',
        name: 'GEMM',
      });
  });

  test('any kernel with 5% of the time fails when it is 10% slower', async () => {
    const large = repeats[0].kernels?.filter(({ share = 0 }) => share >= 0.05) ?? [];
    expect(large.length).toBeGreaterThan(5);
    for (const { name } of large) {
      const trace = JSON.parse(unpacked(pathOf('run1')));
      for (const event of trace.traceEvents) if (event.name === name) event.dur *= 1.1;
      const slowed = await reportOn(saved('slowed.json', JSON.stringify(trace)));
      for (const base of repeats)
        expect(regressions(base, slowed)).toEqual([{ limit: 'max_slowdown', section: 'kernels', name }]);
    }
  });

  test.each([
    ['slow-loader', /gpu-idle: .*"load"/s],
    ['item-sync', /excess-sync: .*"log_gradients"/s],
    ['pageable', /pageable-copy: .*Copies: host to device \+/s],
    ['empty-cache', /alloc-in-loop: .*"cleanup"/s],
  ])('%s fails as a whole, and the first lines name the cause', async (fault, cause) => {
    const { exitCode, stdout } = await cli('diff', pathOf('healthy'), pathOf(fault), ...GATE);
    const [firstLines] = stdout.split('\n\n');
    expect([exitCode, firstLines]).toEqual([
      1,
      expect.stringMatching(/\nThe median step: 22\.\d ms → .* slower\n/),
    ]);
    expect(firstLines).toMatch(cause);
    expect(await diffOf(pathOf('healthy'), pathOf(fault), ...GATE, '--slowdown-of', 'kernels')).toMatchObject(
      {
        exitCode: 0,
      },
    );
  });
});

interface Launch {
  name: string;
  ns: number;
  grid?: number;
  gapNs?: number;
}

const times = (count: number, of: (index: number) => Launch | Launch[]): Launch[] =>
  Array.from({ length: count }, (_, index) => of(index)).flat();

let seed = 7;

/** Writes a run's kernels, each off by up to 1%, into a folder. `day` sets runs apart. */
function written(launches: Launch[], { folder = tempFolder(), prefix = 'run', day = 0 } = {}): string {
  let at = 1e12 * (day + 1);
  const rows = launches.map(({ name, ns, grid = 1, gapNs = US }, index) => {
    seed = (seed * 48_271) % 2_147_483_647;
    const start = at + gapNs;
    at = start + Math.round(ns * (0.99 + (0.02 * seed) / 2_147_483_647));
    return `Agent 1,${prefix.charCodeAt(prefix.length - 1)},${index + 1},${name},${start},${at},${grid},1,1`;
  });
  const head =
    'Agent_Id,Thread_Id,Correlation_Id,Kernel_Name,Start_Timestamp,End_Timestamp,Grid_Size_X,Grid_Size_Y,Grid_Size_Z';
  saved(`${prefix}_kernel_trace.csv`, `${[head, ...rows].join('\n')}\n`, folder);
  return folder;
}

const gemms = (ns: (index: number) => number, name = 'gemm') =>
  times(1000, (i) => ({ name, ns: ns(i) * US }));
const relus = times(1000, () => ({ name: 'relu', ns: 5 * US }));
const usual = [...gemms(() => 100), ...relus];
const manySizes = (factor: number) => gemms((i) => 10 * factor * 1.1 ** (i % 50));
const twoGrids = (large: number) => [
  ...times(500, () => ({ name: 'gemm', ns: 100 * US, grid: 64 })),
  ...times(large, () => ({ name: 'gemm', ns: 900 * US, grid: 512 })),
];
const stepsOf = (count: number, pauseNs: number) =>
  times(count, () => [
    { name: 'load', ns: 200 * US, gapNs: pauseNs },
    { name: 'gemm', ns: 500 * US },
    { name: 'adam', ns: 300 * US },
  ]);

/** Two steps in three lose up to 8 ms. */
const disturbed = (launches: Launch[]) =>
  launches.map((it, i) => ({
    ...it,
    gapNs: (it.gapNs ?? US) + (i % 3 === 0 && i % 9 > 0 ? (i % 17) * 500 * US : 0),
  }));

function job(size: number, launchesOf: (rank: number) => Launch[]): string {
  const folder = tempFolder();
  for (let rank = 0; rank < size; rank++) written(launchesOf(rank), { folder, prefix: `job_rank${rank}` });
  return folder;
}

test.each<[string, Launch[], Launch[], string[]]>([
  ['a slow tail', usual, [...gemms((i) => (i % 10 === 3 ? 300 : 100)), ...relus], ['kernels gemm']],
  [
    'one launch in a hundred that was held up',
    usual,
    [...gemms((i) => (Math.sqrt(i) % 3 === 0 ? 2000 : 100)), ...relus],
    [],
  ],
  [
    'two sizes, each slower',
    gemms((i) => (i < 500 ? 100 : 300)),
    gemms((i) => (i < 500 ? 110 : 330)),
    ['kernels gemm'],
  ],
  ['fifty sizes, each slower', manySizes(1), manySizes(1.08), ['kernels gemm']],
  ['fifty sizes, as before', manySizes(1), manySizes(1), []],
  ['another mix of grids', twoGrids(100), twoGrids(400), []],
  [
    'a slower kernel of another name',
    usual,
    [...gemms(() => 120, 'gemm_fallback'), ...relus],
    ['families GEMM'],
  ],
  [
    'a slower kernel of another family',
    usual,
    [...gemms(() => 120, 'slow_path'), ...relus],
    ['families mixed'],
  ],
  ['another name alone', usual, [...gemms(() => 100, 'gemm_v2'), ...relus], []],
  ['two kernels that were fused', [...gemms(() => 40), ...relus], gemms(() => 44, 'gemm_relu'), []],
])('among kernels, %s', async (_, base, next, failing) => {
  const { regressions } = await diffOf(written(base), written(next), ...GATE, '--slowdown-of', 'kernels');
  expect(regressions.map(({ section, name }) => `${section} ${name}`)).toEqual(failing);
});

test.each<[string, Launch[], Launch[], string | undefined]>([
  [
    'four times as long on a busy host',
    disturbed(stepsOf(300, US)),
    disturbed(stepsOf(300, 3000 * US)),
    'step',
  ],
  ['a host that got busy', stepsOf(300, US), disturbed(stepsOf(300, US)), undefined],
  ['a step that takes four times as long', stepsOf(300, US), stepsOf(300, 3000 * US), 'step'],
  ['the same kernels over twice the span', usual, usual.map((it) => ({ ...it, gapNs: 53 * US })), 'span'],
  [
    'a few stalls',
    usual,
    usual.map((it, i) => ({ ...it, gapNs: i % 400 === 399 ? 20_000 * US : US })),
    undefined,
  ],
  ['a stall of a second', usual, usual.map((it, i) => ({ ...it, gapNs: i === 900 ? 1e9 : US })), 'span'],
])('as a whole, %s', async (_, base, next, name) => {
  const [before, after] = [written(base), written(next)];
  const expected = name ? [{ limit: 'max_slowdown', section: 'whole', name }] : [];
  expect((await diffOf(before, after, ...GATE)).regressions).toEqual(expected);
  const baseline = saved('baseline.json', JSON.stringify(await reportOn(before)));
  expect((await diffOf(baseline, after, ...GATE)).regressions).toEqual(expected);
});

test('a top kernel that is gone passes, and the first lines say so', async () => {
  const { exitCode, stdout } = await cli('diff', written(usual), written(relus), ...GATE);
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringContaining("\nGone from NEW: gemm (95% of the kernels' time)\n"),
  ]);
});

test('each rank is compared with itself, and a wait for peers is no slowdown', async () => {
  const rounds = (computeUs: number, reduceUs: number) =>
    times(100, () => [
      { name: 'gemm', ns: computeUs * US },
      { name: 'ncclDevKernel_Generic', ns: reduceUs * US },
    ]);
  const kernelsOnly = [...GATE, '--slowdown-of', 'kernels'];
  const even = job(8, () => rounds(100, 50));
  expect(
    await diffOf(
      even,
      job(8, (rank) => (rank === 5 ? rounds(120, 50) : rounds(100, 70))),
      ...kernelsOnly,
    ),
  ).toMatchObject({
    regressions: [{ name: 'gemm' }],
    kernels: expect.arrayContaining([
      expect.objectContaining({ name: 'gemm', rank: 5, change: expect.closeTo(0.2, 2) }),
    ]),
  });
  const slowLinks = await diffOf(
    even,
    job(8, () => rounds(100, 70)),
    ...kernelsOnly,
  );
  expect(slowLinks.regressions).toMatchObject([{ name: 'ncclDevKernel_Generic' }]);
  const alone = await diffOf(written(rounds(100, 50)), written(rounds(100, 70)), ...kernelsOnly);
  expect(alone).toMatchObject({ exitCode: 0, kernels: [{ waits_for_peers: true }, {}] });
  expect(
    await refusal(
      2,
      'diff',
      even,
      job(7, () => rounds(100, 50)),
      ...GATE,
    ),
  ).toMatch(/7 processes, and BASE of 8/);
});

test('a run that was cut short cannot be compared', async () => {
  const early = [...usual.slice(0, 3), ...relus.slice(0, 3)];
  expect(await refusal(2, 'diff', written(usual), written(early), ...GATE)).toContain(
    'cut short: it ran 6 kernels',
  );
  expect(await refusal(2, 'diff', written(stepsOf(1000, US)), written(stepsOf(300, US)), ...GATE)).toContain(
    'it ran 300 steps, and BASE 1,000',
  );
  const whole = written(stepsOf(1000, US));
  expect(await refusal(2, 'diff', written(stepsOf(10, US)), whole, ...GATE)).toContain(
    'BASE was cut short: it ran 10 steps, and NEW 1,000',
  );
  expect(await diffOf(written(stepsOf(100, US)), whole, ...GATE)).toMatchObject({ exitCode: 0 });
});

test.each<[string, Launch[], number, RegExp]>([
  ['other work', [...usual, ...gemms(() => 100, 'extra')], 3, /not repeats: 6 of 9 launched other work/],
  ['the same work, slower', [...gemms(() => 150), ...relus], 3, /disagree/],
  ['the same work, slower, once', [...gemms(() => 150), ...relus], 1, /disagree/],
])('old runs in a kept folder never outvote new ones with %s', async (_, launches, count, message) => {
  const folder = tempFolder();
  for (let day = 0; day < 6 + count; day++)
    written(day < 6 ? usual : launches, { folder, prefix: `run${day}`, day });
  expect(await refusal(2, 'diff', written(usual), folder, ...GATE)).toMatch(message);
});

test('old slow runs in a kept folder do not fail a program that was mended', async () => {
  const [kept, repeats] = [tempFolder(), tempFolder()];
  const slow = [...gemms(() => 150), ...relus];
  for (let day = 0; day < 9; day++) {
    written(day < 6 ? slow : usual, { folder: kept, prefix: `run${day}`, day });
    written(slow, { folder: repeats, prefix: `run${day}`, day });
  }
  expect(await refusal(2, 'diff', written(usual), kept, ...GATE)).toContain('the latest is within the limit');
  expect(await diffOf(written(usual), repeats, ...GATE)).toMatchObject({ exitCode: 1 });
});

test('a baseline of the first release still holds the span', async () => {
  const old = join(projectRoot, 'tests/fixtures/report-1.json');
  const slower = JSON.parse(readFileSync(old, 'utf8'));
  for (const gpu of slower.gpus) for (const key of ['span_ns', 'idle_ns']) gpu[key] += 3e9;
  expect(
    (await diffOf(old, saved('slower.json', JSON.stringify(slower)), ...GATE)).regressions,
  ).toMatchObject([{ section: 'whole', name: 'span' }]);
});
