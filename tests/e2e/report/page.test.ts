// The report's page, used in Chromium without a network.
import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Browser, chromium, type Page } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { locate } from '../../../src/record/launch/program.js';
import type { PlottedTimeline } from '../../../src/report/page/data.js';
import { buildApp, trace } from '../../support/index.js';
import { saved, succeeding } from '../../support/subcommands.js';

const MS = 1e6;
/** Of the timeline's canvas, in pixels: the lanes' titles, and the middle of the last row above its bottom. */
const [GUTTER, LAST_ROW] = [184, 12];
let browser: Browser;

beforeAll(async () => {
  const quiet = ['--disable-background-networking', '--disable-component-update'];
  browser = await chromium.launch({ executablePath: locate('chromium-headless-shell'), args: quiet });
});
afterAll(() => browser.close());

/** The test fails if the page logs, throws or loads anything. */
async function openPage(input: string, ...flags: string[]) {
  const { folder } = await succeeding('report', input, '--html', 'out/report.html', ...flags);
  const path = join(folder, 'out/report.html');
  const page = await browser.newPage({ offline: true, viewport: { width: 1200, height: 2000 } });
  const troubles: string[] = [];
  page.on('console', (message) => troubles.push(message.text()));
  page.on('pageerror', (error) => troubles.push(error.message));
  page.on('request', (request) => request.isNavigationRequest() || troubles.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(troubles).toEqual([]);
  });
  await page.goto(pathToFileURL(path).href);
  return { page, bytes: statSync(path).size };
}

function kernelsCsv(kernels: (readonly [name: string, start: number, end: number])[]): string {
  const rows = kernels.map(([name, start, end], i) => `"Agent 1",${i + 1},"${name}",${start},${end}`);
  const head = 'Agent_Id,Correlation_Id,Kernel_Name,Start_Timestamp,End_Timestamp';
  return saved('run_kernel_trace.csv', `${[head, ...rows].join('\n')}\n`);
}

/** Nine steps of 10 ms, but for the sixth, which waits 40 ms more before its kernels. */
function steppedRun(): string {
  const starts = Array.from({ length: 10 }, (_, step) => (1 + 10 * step + (step > 5 ? 40 : 0)) * MS);
  const steps = starts.slice(1).map((end, step) => [starts[step], end]);
  const path = kernelsCsv(
    steps.flatMap(([, end]) => [
      ['forward_pass', end - 10 * MS, end - 5 * MS] as const,
      ['backward_pass', end - 5 * MS, end] as const,
    ]),
  );
  const ranges = steps.map(
    ([start, end], i) => `MARKER_CORE_RANGE_API,step ${i},7,7,${100 + i},${start},${end}`,
  );
  const head = 'Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp';
  saved('run_marker_api_trace.csv', `${[head, ...ranges].join('\n')}\n`, dirname(path));
  return dirname(path);
}

/** Puts the pointer on the timeline's last row, at a share of the time axis. */
async function pointAt(page: Page, share: number) {
  const { x, y, width, height } = (await page.locator('.lanes canvas').boundingBox()) ?? expect.unreachable();
  await page.mouse.move(x + GUTTER + share * (width - GUTTER), y + height - LAST_ROW);
}

const tooltipOf = (page: Page) => expect.poll(() => page.locator('.tooltip:visible').allInnerTexts());
const inSight = (page: Page) => expect.poll(() => page.locator('[data-chart=timeline] output').textContent());
const kernelsOf = (page: Page) =>
  page.locator('section', { has: page.getByRole('heading', { name: 'Kernels', exact: true }) });

test('a capture gets its charts, and each kernel its launch', async () => {
  const app = await buildApp('faults', { link: ['hip', 'roctx'] });
  const env = { VGPU_SPREAD_PERCENT: '50', VGPU_KERNEL_NS: '200000' };
  const run = await trace(['-o', 'run', '-f', 'capture'], [app, 'gpu-idle', 'faulty'], { env });
  const { page } = await openPage(run.folder);
  expect(await page.locator('.histograms rect').count()).toBeGreaterThan(1);
  const memory = page.locator('[data-chart=memory]');
  await memory.locator('.u-over').hover();
  await expect.poll(() => memory.locator('.u-legend').textContent()).toMatch(/CPU 0.*GPU 0\d.* MiB/);
  const timeline = await page.locator('[data-chart=timeline] script').textContent();
  const { excerpts, labels, details }: PlottedTimeline = JSON.parse(timeline ?? '');
  const slices = excerpts[0].processes[0].lanes.flatMap(({ rows }) => rows.flat());
  const [, , , detail = 0, link] =
    slices.findLast(([, , label]) => labels[label][1] === 'step(int*)') ?? expect.unreachable();
  expect(details[detail]).toMatch(/^grid \d+ × 1 × 1$/);
  expect(slices.filter((it) => it[4] === link).map(([, , label]) => labels[label][1])).toEqual([
    'hipLaunchKernel',
    'step(int*)',
  ]);
});

test('it leads with the verdict, and shows the steps with their parts', async () => {
  const { page } = await openPage(steppedRun());
  expect(await page.locator('header').textContent()).toMatch(/limited by[\s\S]*9 steps/);
  expect((await page.locator('h2').allTextContents()).slice(0, 4)).toEqual([
    'Findings',
    'Step times',
    'GPU utilisation',
    'Timeline',
  ]);
  const steps = page.locator('[data-chart=steps]');
  const { width } = (await steps.locator('.u-over').boundingBox()) ?? expect.unreachable();
  await steps.locator('.u-over').hover({ position: { x: (5.5 / 9) * width, y: 50 } });
  await expect
    .poll(() => steps.locator('.u-legend').textContent())
    .toMatch(/Step6, 50.0 ms.*idle40.0 ms.*compute10.0 ms/);
  await page.getByRole('button', { name: 'Slowest step: 6, 50.0 ms' }).click();
  await pointAt(page, 0.85);
  await tooltipOf(page).toEqual([expect.stringMatching(/^forward_pass\s+5.00 ms, from 40.0 ms/)]);
  await pointAt(page, 0.5);
  await tooltipOf(page).toEqual([]);
});

test('the timeline zooms and pans, and never leaves its step', async () => {
  const { page } = await openPage(steppedRun());
  await inSight(page).toBe('10.0 ms from 0 ns');
  await pointAt(page, 0.8);
  await page.mouse.wheel(0, -400);
  await inSight(page).toMatch(/^2.50 ms from (5.99|6.0\d) ms$/);
  await page.mouse.down();
  await pointAt(page, 0);
  await page.mouse.up();
  await inSight(page).toBe('2.50 ms from 7.50 ms');
  await page.keyboard.press('a');
  await inSight(page).toBe('2.50 ms from 7.13 ms');
  await page.keyboard.press('s');
  await inSight(page).toMatch(/^3.75 ms/);
  await page.getByRole('button', { name: 'Reset' }).click();
  await inSight(page).toBe('10.0 ms from 0 ns');
  await page.getByRole('button', { name: 'GPUs only' }).click();
  await pointAt(page, 0.25);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await inSight(page).toBe('6.00 ms from 0 ns');
});

test('tables sort and filter, and names stay text', async () => {
  const hostile = "</script><!--<img src=x onerror=alert(1)> '\u202e \x1b[31m";
  const shown = hostile.replace('\x1b', '\\x1b').replace('\u202e', '\\u202e');
  const { page } = await openPage(
    kernelsCsv([
      ['b', MS, 3 * MS],
      [hostile, 3 * MS, 4 * MS],
      ['c', 4 * MS, 4.5 * MS],
    ]),
  );
  await pointAt(page, 0.7);
  await tooltipOf(page).toEqual([expect.stringContaining(shown)]);
  const table = kernelsOf(page);
  const names = () => table.locator('td:first-child:visible').allTextContents();
  const [first, second, third] = await names();
  expect([first, third, await table.locator('output').textContent()]).toEqual(['b', 'c', '3 rows']);
  await table.getByRole('button', { name: 'Median' }).dblclick();
  expect(await names()).toEqual(['c', second, 'b']);
  await table.getByRole('searchbox').fill('ALERT script');
  expect([await names(), await table.locator('output').textContent()]).toEqual([[second], '1 of 3 rows']);
  expect(await page.locator('img').count()).toBe(0);
});

test('a flood of kernels with long names stays under 5 MB, and the page says what it left out', async () => {
  const nameOf = (i: number) => (i < 2000 ? `${'<é'.repeat(1000)}${i}` : `k${i}`);
  const kernels = Array.from({ length: 70_000 }, (_, i) => {
    return [nameOf(i), 1e4 * (i + 1), 1e4 * (i + 1) + (i < 2000 ? 9000 : 100)] as const;
  });
  const { page, bytes } = await openPage(kernelsCsv(kernels), '--top', '100000');
  expect(bytes).toBeLessThan(5e6);
  expect(await page.locator('section:has(.lanes) .hint').allTextContents()).toContainEqual(
    expect.stringContaining('Some names are cut or left out'),
  );
  expect((await kernelsOf(page).locator('p.hint').textContent()) ?? '').toMatch(
    /more, which --json has. Long names are cut/,
  );
});

test('the flame graph folds, zooms and searches, and keeps frames as text', async () => {
  const hostile = '</script><img src=x onerror=alert(1)>';
  const event = (cat: string, name: string, ts: number, dur: number, correlation?: number) => ({
    ...{ ph: 'X', cat, name, pid: 7, tid: 7, ts, dur },
    args: { correlation, device: 0, stream: 1 },
  });
  const traceEvents = [
    event('python_function', '/home/me/train.py(1): main', 0, 100),
    event('python_function', `/home/me/train.py(5): ${hostile}`, 10, 20),
    event('python_function', 'torch/nn/linear.py(9): forward', 12, 10),
    event('cuda_runtime', 'hipLaunchKernel', 14, 2, 1),
    event('cuda_runtime', 'hipLaunchKernel', 50, 2, 2),
    event('kernel', 'gemm', 20, 30, 1),
    event('kernel', 'add', 60, 10, 2),
  ];
  const { page } = await openPage(
    saved('a.pt.trace.json', JSON.stringify({ schemaVersion: 1, traceEvents })),
  );
  const flame = page.locator('[data-chart=flame]');
  const boxes = (kind = '') => expect.poll(() => flame.locator(`.box${kind}`).allTextContents());
  const own = ['main (train.py:1)', `${hostile} (train.py:5)`];
  await boxes().toEqual(['All GPU work', ...own, 'add', 'gemm']);
  await boxes('.own').toEqual(own);
  await flame.getByRole('button', { name: 'Fold libraries' }).click();
  await boxes('.library').toEqual(['forward (linear.py:9)']);
  await flame.locator('.library.box').hover();
  await tooltipOf(page).toEqual([expect.stringMatching(/30.0 µs, 75% .*1 launch.*torch.nn.linear.py:9/s)]);
  await flame.locator('.library.box').click();
  await boxes('.compute').toEqual(['gemm']);
  await flame.getByRole('button', { name: 'Reset' }).click();
  await flame.getByRole('searchbox').fill('TRAIN.py');
  await boxes('.match').toEqual(own);
  expect(await flame.locator('output').textContent()).toBe('Found: 40.0 µs, 100% of the GPU time');
});
