// npm run bench -- [--quick] [--repeats N] [group...]: prints each figure beside its peer and its target.
import { availableParallelism, cpus, loadavg } from 'node:os';
import { Argument, program } from 'commander';
import { defaultRuntime, isPhysicalGpu } from '../support/machine.js';
import { backlogs } from './groups/backlogs.js';
import { calls } from './groups/calls.js';
import { floors } from './groups/floors.js';
import { idle } from './groups/idle.js';
import { instructions } from './groups/instructions.js';
import { job } from './groups/job.js';
import { launches } from './groups/launches.js';
import { loop } from './groups/loop.js';
import { memory } from './groups/memory.js';
import { mpi } from './groups/mpi.js';
import { peaks } from './groups/peaks.js';
import { pytorch } from './groups/pytorch.js';
import { release } from './groups/release.js';
import { scaling } from './groups/scaling.js';
import { stacks } from './groups/stacks.js';
import { whole } from './groups/whole.js';
import type { Group, Scale } from './measure.js';
import { TABLE_HEADER, tableRow } from './report.js';

const GROUPS: Record<string, Group> = {
  instructions,
  calls,
  idle,
  mpi,
  launches,
  stacks,
  backlogs,
  release,
  pytorch,
  peaks,
  floors,
  memory,
  whole,
  loop,
  scaling,
  job,
};

const FULL: Scale = { repeats: 5, million: 1_000_000 };
const QUICK: Scale = { repeats: 1, million: 5_000, isQuick: true };

program
  .name('npm run bench --')
  .addArgument(new Argument('[group...]', 'default: all').choices(Object.keys(GROUPS)))
  .option('--quick', 'only check that the benchmark works')
  .option('--repeats <count>', 'rounds to take the median of', Number, FULL.repeats)
  .parse();
const { quick, repeats } = program.opts<{ quick?: true; repeats: number }>();
if (!Number.isInteger(repeats) || repeats < 1) program.error('--repeats takes a whole number from 1.');
const scale = quick ? QUICK : { ...FULL, repeats };

console.log(
  `${availableParallelism()} cores of ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)} at the start, Node ${process.versions.node}, ` +
    `HIP ${defaultRuntime.version} on ${isPhysicalGpu ? 'a physical' : 'the virtual'} GPU.`,
);
console.log(
  quick ? 'A quick run: its figures mean nothing.' : `Medians of ${repeats}. Pairs are CPU / wall time.`,
);
console.log(`\n${TABLE_HEADER}`);
for (const name of program.args.length > 0 ? program.args : Object.keys(GROUPS)) {
  for (const row of await GROUPS[name](scale)) console.log(tableRow(row));
}
