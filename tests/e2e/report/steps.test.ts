// Steps through the command, on a trace of six rounds in two epochs.
import { expect, test } from 'vitest';
import { tempFolder } from '../../support/index.js';
import { refusal, reportOn, saved } from '../../support/subcommands.js';

/** Round N begins at N ms, and has three kernels of 200 µs. */
function rounds(withRanges: boolean): string {
  const ranges = ['Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp'];
  const kernels = [
    'Kind,Agent_Id,Queue_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp',
  ];
  const times = (startUs: number, us: number) => `${1e9 + startUs * 1000},${1e9 + (startUs + us) * 1000}`;
  for (let round = 0; round < 6; round++) {
    const range = (name: string, id: number, us: number) =>
      ranges.push(`MARKER_CORE_RANGE_API,${name},7,7,${10 * round + id},${times(1000 * round, us)}`);
    if (round % 3 === 0) range(`epoch ${round / 3}`, 1, 3000);
    range(`frame ${round}`, 2, 1000);
    for (const [index, name] of ['halo', 'flux', 'integrate'].entries()) {
      const ids = `${3 * round + index + 1},${index + 1},${name},${10 * round + index + 3}`;
      kernels.push(`KERNEL_DISPATCH,Agent 1,1,7,${ids},${times(1000 * round + 100 + 300 * index, 200)}`);
    }
  }
  const folder = tempFolder();
  saved('7_kernel_trace.csv', `${kernels.join('\n')}\n`, folder);
  if (withRanges) saved('7_marker_api_trace.csv', `${ranges.join('\n')}\n`, folder);
  return folder;
}

test('ranges and kernels tell the same steps', async () => {
  const steps = { count: 6, median_ns: 1e6 };
  expect((await reportOn(rounds(true))).steps).toMatchObject({ ...steps, range: 'frame N' });
  expect((await reportOn(rounds(false))).steps).toMatchObject({ ...steps, range: null });
});

test('--step-range overrides the choice', async () => {
  const { steps } = await reportOn(rounds(true), '--step-range', 'epoch');
  expect(steps).toMatchObject({ range: 'epoch N', count: 2, median_ns: 3e6 });
});

test.each([
  ['report', 1],
  ['diff', 2],
])('%s refuses a --step-range that matches nothing', async (command, status) => {
  const inputs = command === 'diff' ? [rounds(true), rounds(true)] : [rounds(true)];
  expect(await refusal(status, command, ...inputs, '--step-range', 'step')).toMatch(
    /no range is named 'step'.*'frame N'/,
  );
});
