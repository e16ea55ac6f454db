// A folder and a shell in which the manual's commands work as they are written, on real programs.
import { randomUUID } from 'node:crypto';
import {
  closeSync,
  copyFileSync,
  mkdirSync,
  openSync,
  rmSync,
  symlinkSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { projectRoot } from '../setup/cache.mjs';
import { buildApp, findRoctx, type Run, type Running, rocprofTs, start, tempFolder } from './index.js';
import { kinetoFixture, unpacked } from './kineto.js';
import { installedPrefix, withFittingProbe } from './programs/other-glibc.js';
import { python } from './programs/python.js';

export interface Desk {
  folder: string;
  /** Waits for the command's end. One that starts `./server` runs on, and gives nothing. */
  type(command: string): Promise<Run | undefined>;
  /** In the place of hipcc, which the tests lack: compiles a HIP program to `./loop` with their own compiler. */
  compile(source: string): Promise<void>;
  /** Ends the server, if there is one. */
  leave(): Promise<Run | undefined>;
}

const built = Promise.all([
  buildApp('pipeline', { link: ['hip', 'roctx'], flags: ['-DWITH_ROCTX'] }),
  buildApp('server', { link: ['hip', 'roctx'] }),
]);

/** Returns the pipe from which `./server` takes requests. */
async function furnish(folder: string): Promise<string> {
  const [pipeline, server] = await built;
  const requests = join(tempFolder(), 'requests');
  await execa('mkfifo', [requests]);
  const script = (name: string, line: string) =>
    writeFileSync(join(folder, name), `#!/bin/sh\nexec ${line}\n`, { mode: 0o755 });
  mkdirSync(join(folder, 'bin'));
  symlinkSync(rocprofTs, join(folder, 'bin/rocprof-ts'));
  script('bin/python', `'${python()}' "$@"`);
  script('bin/mpirun', 'mpirun.mpich -launcher fork -hosts localhost "$@"');
  script('server', `'${server}' <'${requests}'`);
  for (const name of ['app', 'pipeline']) symlinkSync(pipeline, join(folder, name));
  copyFileSync(join(projectRoot, 'tests/apps/train.py'), join(folder, 'train.py'));
  const trace = kinetoFixture('healthy');
  mkdirSync(join(folder, 'traces'));
  for (const name of ['trace.json.gz', 'traces/rank0.json.gz']) copyFileSync(trace, join(folder, name));
  for (const name of ['before.json', 'after.json']) writeFileSync(join(folder, name), unpacked(trace));
  return requests;
}

export async function newDesk(): Promise<Desk> {
  const folder = tempFolder();
  const requests = openSync(await furnish(folder), 'r+');
  const env = {
    PATH: `${join(folder, 'bin')}:${process.env.PATH}`,
    ZDOTDIR: folder,
    ROCM_PATH: installedPrefix,
    GITHUB_STEP_SUMMARY: join(folder, 'summary.md'),
    ROCTX_LIBRARY: `${findRoctx()?.libraries}/libroctx64.so`,
  };
  // A session's name holds for the whole host, where the manual's may be in use.
  const suffix = randomUUID().slice(0, 8);
  let server: Running | undefined;
  let served = 0;

  return {
    folder,
    async type(command) {
      // With a socket as its input, Bash would read the user's .bashrc, which may change PATH.
      const shell = command.includes('completion zsh')
        ? ['zsh', '-f']
        : ['bash', '--norc', '-e', '-o', 'pipefail'];
      const line = command.replace(/(--session|ctl) \w+/, `$&-${suffix}`);
      const words = [...shell, '-c', line];
      const running = start(command.includes('doctor') ? withFittingProbe(words) : words, {
        cwd: folder,
        env,
      });
      if (command.endsWith('-- ./server')) {
        server = running;
        await server.printed('served 0\n');
        return undefined;
      }
      const run = await running.finished;
      if (server) {
        writeSync(requests, 'kernels 2\n');
        await server.printed(`served ${++served}\n`);
      }
      return run;
    },
    async compile(source) {
      // At one path, so that the cache knows it again.
      const stem = join(projectRoot, 'build/manual-loop');
      writeFileSync(`${stem}.hip`, source);
      rmSync(join(folder, 'loop'), { force: true });
      symlinkSync(await buildApp(stem, { flags: ['-g'] }), join(folder, 'loop'));
    },
    async leave() {
      closeSync(requests);
      return server?.finished;
    },
  };
}
