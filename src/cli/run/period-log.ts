// rocprofv3's record of when each collection period really began and ended.
import type { Cycle } from '../../base/addon/switches';
import { UserError } from '../../base/errors';
import { OutputFiles } from '../../base/files/output-files';
import type { OutputOptions } from '../../formats/output-options';
import type { Exported, Target } from '../../formats/write';
import { outputStream } from '../results/output-names';

const STEPS = ['delay', 'start', 'duration', 'stop'];

export function writePeriodLogs(
  cycles: readonly Cycle[],
  targets: readonly Target[],
  output: OutputOptions,
  exported: Exported,
): void {
  if (cycles.length === 0) return;
  const lines = cycles.flatMap((times) => [
    '--',
    ...STEPS.map((step, i) => `${step}:${times[i]}:${times[i + 1]}`),
  ]);
  const stream = outputStream(output);
  for (const { destination } of targets) {
    const files = stream === undefined ? new OutputFiles(destination.prefix) : OutputFiles.stream(stream);
    try {
      files.write('collection_periods.log', (out) => out.text(`${lines.join('\n')}\n`));
      exported.files.push(...files.written);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      exported.failures.push(error.message);
    }
  }
}
