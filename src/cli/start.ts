// The entry of the command's bundle.
import { addon } from '../base/addon/addon';
import { modesFor } from '../record/modes';
import { parseCommandLine } from './flags/options';
import { main } from './main';

/** For where the stub could not make us deaf to these: see native/stub/ignore_signals.h. */
const IGNORED = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2', 'SIGALRM', 'SIGXCPU'];

export function start(): void {
  for (const signal of IGNORED) process.on(signal, () => {});
  // Our worker threads cannot set this for themselves: see formats/rocpd/connect.ts. The program does not inherit it.
  process.env.SQLITE_USE_URI = '1';
  void main(process.argv.slice(2)).then(addon.exitNow);
}

/** Has V8 compile what every run needs, for the build to keep. */
export function rehearse(): void {
  parseCommandLine(['--hip-trace', '-o', 'run', '-f', 'csv', '--', './app']);
  modesFor({
    tables: new Set(['hip', 'kernel']),
    keepArguments: true,
    followStreams: true,
    followRanges: false,
  });
}
