// What bin/rocprof-ts, the native stub built from native/stub, runs in Node.
import { addon } from '../src/capture/addon';
import { main } from '../src/cli/main';

// A batch system sends these to every process of a job. They are for the program, and the stub decides what
// they mean for us. Left alone, Node would die of most, and open its debugger port on SIGUSR1.
for (const signal of ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2', 'SIGALRM', 'SIGXCPU']) {
  process.on(signal, () => {});
}

main(process.argv.slice(2)).then(addon.exitNow);
