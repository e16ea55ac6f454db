// What bin/rocprof-ts, the native stub built from native/stub, runs in Node.
import { loadCli } from '../scripts/load';

loadCli().cli.start();
