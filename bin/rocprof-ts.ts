// What bin/rocprof-ts, the native stub built from native/stub, runs in Node.
import { addon } from '../src/capture/addon';
import { main } from '../src/cli/main';

// For where the stub could not make us deaf to these: see native/stub/deafness.h.
for (const signal of ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2', 'SIGALRM', 'SIGXCPU']) {
  process.on(signal, () => {});
}

main(process.argv.slice(2)).then(addon.exitNow);
