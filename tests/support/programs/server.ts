// Runs tests/apps/server.hip under the tracer, and sends it requests.
import { randomUUID } from 'node:crypto';
import { closeSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { buildApp, readCsv, rocprofTs, startTrace, tempFolder, untraced } from '../index.js';

export const newSession = () => `../é ${randomUUID()}`;

/** From another folder and runtime directory, as in another terminal. */
export const ctl = (session: string, action: string) =>
  untraced([rocprofTs, 'ctl', session, action], { env: { XDG_RUNTIME_DIR: tempFolder() } });

/** `script` runs the server, which is $0, on the requests in $1. */
export async function startServer(flags: string[], cwd?: string, script = 'exec "$0" <"$1"') {
  const app = await buildApp('server', { link: ['hip', 'roctx'] });
  const requests = join(tempFolder(), 'requests');
  await execa('mkfifo', [requests]);
  const fd = openSync(requests, 'r+');
  const command = ['sh', '-c', script, app, requests];
  const running = startTrace(['--marker-trace', '--kernel-trace', ...flags], command, { cwd });
  await running.printed('served 0\n');
  let served = 0;
  return {
    ...running,
    pid: running.subprocess.pid as number,
    async serve(request: string) {
      writeSync(fd, `${request}\n`);
      await running.printed(`served ${++served}\n`);
    },
    end() {
      closeSync(fd);
      return running.finished;
    },
  };
}

/** The rows of one kind in the files that a snapshot printed. */
export const rowsIn = ({ stdout }: { stdout: string }, kind: string) =>
  stdout
    .split('\n')
    .filter((path) => path.endsWith(`_${kind}_trace.csv`))
    .flatMap((path) => readCsv(path));

/** The numbers of the marks, in the order in which they were made. */
export const marksIn = (rows: Record<string, string>[]) =>
  rows
    .filter((row) => /^\d+$/.test(row.Function))
    .sort((a, b) => Number(a.Correlation_Id) - Number(b.Correlation_Id))
    .map((row) => Number(row.Function));

/** The numbers of the last `count` of `total` marks. */
export const lastMarks = (count: number, total: number) =>
  Array.from({ length: count }, (_, index) => (total - count + index) % 997);
