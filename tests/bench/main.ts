// npm run bench -- [--quick] [group...]: prints a Markdown table for docs/performance.md.
import { availableParallelism, cpus, loadavg } from 'node:os';
import { Argument, program } from 'commander';
import { defaultRuntime, isPhysicalGpu } from '../support/machine.js';
import { calls } from './groups/calls.js';
import { csv } from './groups/csv.js';
import { memory } from './groups/memory.js';
import type { Group, Scale } from './measure.js';
import { markdownTable, type Row } from './report.js';

const GROUPS: Record<string, Group> = { calls, csv, memory };

const FULL: Scale = { repeats: 7, million: 1_000_000 };
const QUICK: Scale = { repeats: 1, million: 5_000 };

program
  .name('npm run bench --')
  .addArgument(new Argument('[group...]', 'default: all').choices(Object.keys(GROUPS)))
  .option('--quick', 'only check that the benchmark works')
  .parse();
const scale = program.opts().quick ? QUICK : FULL;

const load = loadavg()[0];
const rows: Row[] = [];
for (const name of program.args.length > 0 ? program.args : Object.keys(GROUPS)) {
  console.error(`Measuring ${name}...`);
  rows.push(...(await GROUPS[name](scale)));
}

console.log(
  `${availableParallelism()} cores of ${cpus()[0].model}, load ${load.toFixed(1)} at the start, Node ${process.versions.node}, ` +
    `HIP ${defaultRuntime.version} on ${isPhysicalGpu ? 'a physical' : 'the virtual'} GPU.`,
);
console.log(scale === QUICK ? 'A quick run: its figures mean nothing.' : 'Pairs are CPU / wall time.');
console.log(`\n${markdownTable(rows)}`);
