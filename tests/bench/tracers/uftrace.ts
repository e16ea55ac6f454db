// uftrace, hooking the program's calls into the libraries through its PLT.
import { join } from 'node:path';
import { execa } from 'execa';
import { type Loop, plainLoop, timeLoop } from '../loop.js';
import { expectRecords, type Times } from '../measure.js';

/** Each function, with its arguments in uftrace's notation. */
const FUNCTIONS: Record<Loop['workload'], Record<string, string>> = {
  rdtsc: {},
  device: { hipGetDevice: 'arg1' },
  copy: { hipMemcpy2DAsync: 'arg1,arg2,arg3,arg4,arg5,arg6,arg7,arg8' },
  range: { roctxRangePushA: 'arg1/s', roctxRangePop: '' },
};

/** Now and then uftrace loses the records of a loop on two threads. Such a round is not its time. */
export function timeUftrace(loop: Loop, folder: string): Promise<Times> {
  return timeOnce(loop, folder).catch(() => timeOnce(loop, folder));
}

async function timeOnce(loop: Loop, folder: string): Promise<Times> {
  const functions = Object.entries(FUNCTIONS[loop.workload]);
  const data = ['--data', join(folder, 'uftrace.data')];
  const keepArguments = loop.keepArguments || loop.workload === 'range';
  const filters = functions.flatMap(([name, specs]) => [
    ...['--filter', name],
    ...(keepArguments && specs ? ['--argument', `${name}@${specs}`] : []),
  ]);
  const record = ['uftrace', 'record', '--force', '--no-event', ...data, ...filters];
  const times = await timeLoop([...record, plainLoop], loop);
  const { stdout } = await execa('uftrace', ['report', ...data, '--output-fields', 'call']);
  for (const [name] of functions) {
    const found = stdout.match(new RegExp(`(\\d+) +${name}$`, 'm'))?.[1] ?? 0;
    expectRecords('uftrace', Number(found), loop.threads * loop.calls);
  }
  return times;
}
