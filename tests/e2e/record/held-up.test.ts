// A collector that stalls holds the program up, and the run says so.
import { beforeAll, expect, test } from 'vitest';
import { buildApp, rocprofTs, trace, untraced } from '../../support/index.js';
import { manifestOf, WITH_MANIFEST } from '../../support/verdict.js';

let app: string;

beforeAll(async () => {
  app = await buildApp('stalled_collector', { link: ['roctx'] });
});

test('the time that the program waited is counted and said, and is no loss', async () => {
  // Five stalls of 15 ticks, which are 10 ms apart.
  const run = await trace(['--marker-trace', '-f', 'capture', ...WITH_MANIFEST], [app, '5', '15']);
  const manifest = manifestOf(run);
  expect(manifest).toMatchObject({
    complete: true,
    processes: [{ counts: { MARKER_API: Number(run.stdout) } }],
  });
  expect(manifest.heldUpSeconds).toBeGreaterThan(0.3);
  const [sentence] = /the program waited \S+ m?s for the collector/.exec(run.heldUp ?? '') ?? [];
  const report = await untraced([rocprofTs, 'report', run.file('.capture')]);
  expect(report.stdout).toContain(`Held up: ${sentence}`);
});
