// What bin/rocprof-ts, the native stub built from native/stub, runs in Node.
import { main } from '../src/cli/main';

// Node would open its debugger port on this signal, which Slurm sends to every process of a job.
process.on('SIGUSR1', () => {});

main(process.argv.slice(2)).then((status) => process.exit(status));
