// LTTng-UST, with a tracepoint compiled in on each side of the call, and a session daemon of our own.
import { chownSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { buildLoop, type Loop, timeLoop } from '../loop.js';
import { expectRecords, inScratchFolder, type Times } from '../measure.js';

const NOBODY = 65534;
const START_TIMEOUT_MS = 30_000;

function eventsOf({ workload, keepArguments }: Loop): string[] {
  if (workload === 'range') return ['push', 'pop'];
  if (!keepArguments) return ['bare_entry', 'bare_exit'];
  return workload === 'copy' ? ['copy_entry', 'bare_exit'] : ['device_entry', 'device_exit'];
}

export async function withLttng<T>(use: (time: (loop: Loop) => Promise<Times>) => Promise<T>): Promise<T> {
  const program = await buildLoop(['-DWITH_LTTNG', '-Itests/bench/programs', '-llttng-ust']);
  return inScratchFolder(async (home) => {
    // Root's daemon and client ignore LTTNG_HOME and take the machine-wide sockets.
    const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
    if (user) chownSync(home, NOBODY, NOBODY);
    const env = { LTTNG_HOME: home };
    const inHome = execa({ ...user, env, cwd: home });
    // So does a member of the tracing group.
    const lttng = (...words: string[]) => inHome('lttng', ['--no-sessiond', '--group=root', ...words]);

    async function time(loop: Loop): Promise<Times> {
      const output = join(home, 'trace');
      await lttng('create', 'bench', `--output=${output}`);
      // Like ours, a full buffer waits instead of dropping.
      await lttng('enable-channel', '-u', '--subbuf-size=1M', '--blocking-timeout=inf', 'calls');
      const events = eventsOf(loop).map((event) => `bench:${event}`);
      await lttng('enable-event', '-u', '--channel=calls', events.join(','));
      await lttng('start');
      const patient = { LTTNG_UST_ALLOW_BLOCKING: '1', LTTNG_UST_REGISTER_TIMEOUT: `${START_TIMEOUT_MS}` };
      const times = await timeLoop([program], loop, { ...env, ...patient });
      await lttng('destroy');
      const { stdout } = await execa`babeltrace2 ${output} --component=sink.utils.counter --params=step=+0`;
      expectRecords(
        'LTTng-UST',
        Number(stdout.match(/(\d+) Event message/)?.[1]),
        2 * loop.threads * loop.calls,
      );
      rmSync(output, { recursive: true });
      return times;
    }

    const daemon = inHome({ reject: false })`lttng-sessiond --no-kernel`;
    try {
      for (const deadline = Date.now() + START_TIMEOUT_MS; !(await lttng('list').catch(() => false)); ) {
        if (daemon.exitCode !== null || Date.now() > deadline) {
          daemon.kill();
          throw new Error(`lttng-sessiond did not start: ${(await daemon).message}`);
        }
        await sleep(50);
      }
      return await use(time);
    } finally {
      daemon.kill();
      await daemon;
    }
  });
}
