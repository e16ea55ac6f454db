// npm run demo: traces pipeline.hip, and shows some rows and the report.
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { execa } from 'execa';
import { projectRoot } from '../setup/cache.mjs';
import { wantsPhysicalGpu } from '../setup/physical-gpu.mjs';

// The helpers read this variable as they load. Unlike the tests, the demo takes a GPU that it finds.
process.env.ROCPROF_TS_GPU = wantsPhysicalGpu('demo') ? 'physical' : 'virtual';
const { architectures, defaultRuntime, gpuEnvironment, isPhysicalGpu } = await import(
  '../support/machine.js'
);
const { findRoctx } = await import('../support/toolchain.js');
const { buildApp } = await import('../support/apps.js');

const folder = join(projectRoot, 'build/demo');

function show(kind: string, rows: number): void {
  const path = join(folder, `demo_${kind}.csv`);
  if (!existsSync(path)) return;
  const lines = readFileSync(path, 'utf8').trimEnd().split('\n');
  console.log(`\n${relative(projectRoot, path)}`);
  for (const line of lines.slice(0, 1 + rows)) console.log(`  ${line}`);
  if (lines.length > 1 + rows) console.log(`  ... and ${lines.length - 1 - rows} more`);
}

const gpu = isPhysicalGpu
  ? `this machine's GPU (${architectures.join(', ')})`
  : 'the virtual GPU, where kernels take time but compute nothing';
console.log(`\nTracing tests/demo/pipeline.hip with AMD's HIP ${defaultRuntime.version} on ${gpu}.`);
if (defaultRuntime.loader) console.log("Debian's runtime warns of a leaked signal at exit, traced or not.");

const withRoctx = findRoctx() !== undefined;
if (!withRoctx) console.log('There is no roctx library here, so the program marks no ranges.');
const program = await buildApp(
  '../demo/pipeline',
  withRoctx ? { link: ['hip', 'roctx'], flags: ['-DWITH_ROCTX'] } : {},
);
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder, { recursive: true });
copyFileSync(program, join(folder, 'pipeline'));

async function type(command: string): Promise<void> {
  console.log(`\n$ ${command}`);
  const options = { cwd: projectRoot, env: gpuEnvironment(), stdio: 'inherit', reject: false } as const;
  const { failed, shortMessage } = await execa(options)`${command.split(' ')}`;
  if (!failed) return;
  console.error(shortMessage);
  process.exit(1);
}

await type('bin/rocprof-ts -d build/demo -o demo -f csv pftrace capture -- build/demo/pipeline');
show('hip_api_trace', 4);
show('marker_api_trace', 2);
await type('bin/rocprof-ts report build/demo/demo_results.capture');
console.log('\nFor the timeline, open build/demo/demo_results.pftrace at https://ui.perfetto.dev.');
