// export CAPTURE FOLDER OUTPUT: times what the CLI does after the program ends, per record, in a cold process.
import { openCapture } from '../../../src/capture/open.js';
import type { Output } from '../../../src/formats/registry.js';
import { TaskRunner } from '../../../src/formats/writing/task.js';
import { recordCount } from '../../../src/model/trace.js';
import { writeContext } from '../../support/memory-context.js';
import type { Times } from '../measure.js';

function stopwatch(): (records: number) => Times {
  const [cpuBefore, wallBefore] = [process.cpuUsage(), performance.now()];
  return (records) => {
    const [{ user, system }, wallMs] = [process.cpuUsage(cpuBefore), performance.now() - wallBefore];
    return { cpu: ((user + system) * 1e3) / records, wall: (wallMs * 1e6) / records };
  };
}

async function main(capture: string, folder: string, output: Output): Promise<void> {
  const whole = stopwatch();
  const trace = openCapture(capture);
  const writing = stopwatch();
  const context = writeContext(trace, folder, {
    summary: { all: output === 'summary', perDomain: false, groups: [], unit: 'nsec', file: 'summary' },
  });
  const runner = new TaskRunner(trace, context, () => {});
  const { failure } = await runner.run({ output, process: 0, destination: context.destination });
  if (failure) throw new Error(failure);
  const records = recordCount(trace.processes[0]);
  console.log(JSON.stringify({ ...whole(records), writing: writing(records) }));
}

void main(process.argv[2], process.argv[3], process.argv[4] as Output);
