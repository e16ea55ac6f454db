// What bin/rocprof-ts, the native stub built from native/stub, runs in Node.
import { loadCli } from '../src/build/load';

loadCli().cli.start();
