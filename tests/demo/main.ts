// npm run demo: traces a program with a planted fault, shows the line that the report names, repairs it and compares.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { projectRoot } from '../setup/cache.mjs';
import { wantsPhysicalGpu } from '../setup/physical-gpu.mjs';

// The helpers read this variable as they load. Unlike the tests, the demo takes a GPU that it finds.
process.env.ROCPROF_TS_GPU = wantsPhysicalGpu('demo') ? 'physical' : 'virtual';
const { architectures, defaultRuntime, gpuEnvironment, isPhysicalGpu } = await import(
  '../support/machine.js'
);
const { compileCommand, linkFlags } = await import('../support/toolchain.js');

const folder = resolve(projectRoot, process.argv[2] ?? 'build/demo');
const inFolder = execa({ cwd: folder, stdio: 'inherit', reject: false });
// Allocations are cheap on the virtual GPU, so its kernels must be short for the fault to stand out on any host.
const environment = { ...gpuEnvironment(), VGPU_KERNEL_NS: '5000' };

/** A command that fails has said why, so the demo ends without a stack. */
async function run([command, ...args]: string[], env: Record<string, string> = {}): Promise<void> {
  const { failed, shortMessage } = await inFolder(command, args, { env });
  if (!failed) return;
  console.error(shortMessage);
  process.exit(1);
}

async function compile(source: string): Promise<void> {
  writeFileSync(join(folder, 'heat.hip'), source);
  const compiler = compileCommand('heat.hip', defaultRuntime);
  await run([...compiler, '-g', 'heat.hip', ...linkFlags(defaultRuntime, ['hip']), '-o', 'heat']);
}

async function rocprofTs(words: string): Promise<void> {
  console.log(`\n$ rocprof-ts ${words}`);
  await run([join(projectRoot, 'bin/rocprof-ts'), ...words.split(' ')], environment);
}

function showLoop(source: string): void {
  const lines = source.split('\n').map((line, index) => `${String(index + 1).padStart(5)}${line}`);
  const first = lines.findIndex((line) => line.includes('hipMemset')) + 1;
  const end = lines.findIndex((line) => line.includes('hipFree(heat)'));
  console.log(`\n${lines.slice(first, end).join('\n')}`);
}

const faulty = readFileSync(join(projectRoot, 'tests/demo/heat.hip'), 'utf8');
const repaired = faulty
  .replace(/( {2}for .*\n) {2}(.*hipMalloc.*\n)/, '$2$1')
  .replace(/ {2}(.*hipFree\(flow.*\n)(.*\n.*\n)/, '$2$1');

const gpu = isPhysicalGpu
  ? `this machine's GPU (${architectures.join(', ')})`
  : 'the virtual GPU, where kernels take time but compute nothing';
console.log(`\nThis runs AMD's HIP ${defaultRuntime.version} on ${gpu}.`);
if (defaultRuntime.loader) console.log("Debian's runtime warns of a leaked signal at exit, traced or not.");
mkdirSync(folder, { recursive: true });

console.log('\n== 1. Trace a slow program. This is the loop of heat.hip:');
showLoop(faulty);
await compile(faulty);
await rocprofTs('--call-stacks --quiet -o before -f capture -- ./heat');

console.log('\n== 2. Read the report. Its finding names the line at fault.');
await rocprofTs('report before_results.capture --top 2 --html report.html');

console.log('\n== 3. Repair the program: allocate once. Then trace it again.');
showLoop(repaired);
await compile(repaired);
await rocprofTs('--call-stacks --quiet -o after -f capture -- ./heat');

console.log('\n== 4. Compare the two runs.');
await rocprofTs('diff before_results.capture after_results.capture --top 3');

const page = pathToFileURL(join(folder, 'report.html'));
console.log(`\nFor the slow run's charts, timeline and flame graph, open ${page}`);
