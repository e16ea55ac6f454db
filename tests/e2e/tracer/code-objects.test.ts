// Code objects and kernels, against LLVM's view of the files and the virtual GPU's log.
import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { registersOf } from '../../../src/capture/journal/facts/registers';
import { openCapture } from '../../../src/capture/open';
import { nameKernels } from '../../../src/model/views/kernel-names';
import { buildApp, runtimes, trace } from '../../support/index.js';
import { buildModule } from '../../support/programs/modules.js';

let modules: Record<string, string>;
beforeAll(async () => {
  modules = { left: await buildModule('left'), right: await buildModule('right') };
});

async function traceKernels(command: string[], flags: string[] = []) {
  const run = await trace(['--kernel-trace', ...flags, '-f', 'capture'], command);
  expect(run.exitCode, run.stderr).toBe(0);
  const { processes, close } = openCapture(run.file('.capture'));
  onTestFinished(close);
  const [process] = processes;
  const dispatches = [];
  for (const batch of process.read('dispatches')) {
    for (let row = 0; row < batch.length; row++) {
      const kernel = process.kernels.get(batch.kernel[row]);
      const object = process.codeObjects.get(kernel?.codeObject ?? 0);
      if (!kernel || !object) throw new Error(`Dispatch ${batch.id[row]} has no kernel or code object`);
      expect(object.agent).toBe(batch.agent[row]);
      expect(object.loadedNs).toBeLessThan(batch.start[row]);
      expect(object.unloadedNs ?? Infinity).toBeGreaterThan(batch.end[row]);
      dispatches.push({ order: batch.id[row], id: batch.kernel[row], kernel, object });
    }
  }
  return { run, process, dispatches: dispatches.sort((a, b) => a.order - b.order) };
}

function llvm(tool: string, ...flags: string[]): string {
  return execFileSync(`llvm-${tool}-19`, flags, { encoding: 'utf8', maxBuffer: 16 << 20 });
}

function addressesIn(path: string): Map<string, number> {
  const symbols = llvm('nm', path).matchAll(/^(\w+) \w (\S+)$/gm);
  return new Map(Array.from(symbols, ([, address, name]) => [name, Number(`0x${address}`)]));
}

/** Each kernel's descriptor, as LLVM's disassembler reads it. */
function descriptorsIn(path: string) {
  const addresses = addressesIn(path);
  const blocks = llvm('objdump', '-D', '-j', '.rodata', path).matchAll(
    /\.amdhsa_kernel (\S+)(.*?)\.end_amdhsa_kernel/gs,
  );
  return Array.from(blocks, ([, name, text]) => ({
    symbol: `${name}.kd`,
    address: Number(addresses.get(`${name}.kd`)),
    entry: Number(addresses.get(name)),
    field: (key: string) => Number(new RegExp(`\\.amdhsa_${key} (\\d+)`).exec(text)?.[1]),
  }));
}

test('a code object and each of its kernels are as LLVM sees them', async () => {
  const app = await buildApp('executable_restarts', { link: ['hsa'] });
  const { process, dispatches } = await traceKernels([app, modules.left, 'left.kd']);
  const [{ object }] = dispatches;
  expect(object).toMatchObject({
    uri: expect.stringMatching(/^file:.*\/module_kernels/),
    storage: { type: 'memory', bytes: statSync(modules.left).size },
    loadDelta: object.loadBase,
  });
  const bySymbol = new Map([...process.kernels.values()].map((kernel) => [kernel.symbol, kernel]));
  const descriptors = descriptorsIn(modules.left);
  expect([descriptors.length, process.kernels.size]).toEqual([304, 304]);
  for (const { symbol, address, entry, field } of descriptors) {
    expect(bySymbol.get(symbol), symbol).toMatchObject({
      kernelObject: object.loadDelta + address,
      entryOffset: entry - address,
      kernargBytes: field('kernarg_size'),
      groupBytes: field('group_segment_fixed_size'),
      privateBytes: field('private_segment_fixed_size'),
      vgprs: field('accum_offset'),
      accumVgprs: field('next_free_vgpr') - field('accum_offset'),
      sgprs: Math.ceil(field('next_free_sgpr') / 16) * 16,
    });
  }
  expect(bySymbol.get('_Z8with_ldsPfi.kd')).toMatchObject({ groupBytes: 1200, kernargAlignment: 16 });
  expect(bySymbol.get('_Z12with_scratchPiid.kd')?.privateBytes).toBeGreaterThanOrEqual(400);
  expect(bySymbol.get('_Z14with_registersv.kd')).toMatchObject({ vgprs: 204, sgprs: 80 });
});

test.for([
  { target: 'gfx906', vgprs: 204, accumVgprs: 0, sgprs: 80 },
  { target: 'gfx908', vgprs: 204, accumVgprs: 204, sgprs: 80 },
  { target: 'gfx942', vgprs: 204, accumVgprs: 4, sgprs: 80 },
  { target: 'gfx1100', vgprs: 208, accumVgprs: 0, sgprs: 128 },
])('a kernel that uses v200 and s70 gets whole blocks on $target', async ({ target, ...registers }) => {
  const path = await buildModule('left', target);
  const at = Number(addressesIn(path).get('_Z14with_registersv.kd'));
  const [rsrc3, rsrc1, properties] = [44, 48, 56].map((offset) =>
    readFileSync(path).readUInt32LE(at + offset),
  );
  expect(registersOf(target, { rsrc1, rsrc3, properties })).toEqual(registers);
});

async function expectFreshIds(app: string, entries: string[], suffix: string) {
  const command = [app, ...entries.flatMap((entry) => [modules[entry], entry + suffix])];
  const { run, dispatches } = await traceKernels(command);
  expect(dispatches.map(({ kernel }) => kernel.symbol)).toEqual(entries.map((entry) => `${entry}.kd`));
  expect(new Set(dispatches.map(({ id }) => id)).size).toBe(entries.length);
  expect(dispatches.filter(({ object }) => object.unloadedNs === undefined)).toEqual([]);
  const addresses = dispatches.map(({ kernel }) => kernel.kernelObject);
  expect(addresses).toEqual(
    run
      .gpuLog()
      .flatMap((done) =>
        done.op === 'dispatch' && /^(left|right)/.test(done.name) ? done.kernel_object : [],
      ),
  );
  return new Set(addresses);
}

test.for(runtimes)('HIP $version: modules that reuse addresses get new kernel ids', async (runtime) => {
  const entries = Array(6).fill(['left', 'right']).flat();
  const addresses = await expectFreshIds(await buildApp('module_cycles', { runtime }), entries, '');
  expect(addresses.size).toBeLessThan(entries.length);
});

test.for(runtimes)('HIP $version: kernel ids go on after hsa_shut_down', async (runtime) => {
  const app = await buildApp('executable_restarts', { runtime, link: ['hsa'] });
  await expectFreshIds(app, ['left', 'right', 'left'], '.kd');
});

// HIP 6.0 and older have no dispatch table, and so do not show registrations.
const withTables = runtimes.filter(({ version }) => !/^(5|6\.0)\./.test(version));

test.for(withTables)('HIP $version: a host function has its kernel on each GPU', async (runtime) => {
  const { process, dispatches } = await traceKernels([await buildApp('each_gpu', { runtime })]);
  expect(dispatches.map(({ object }) => object.agent)).toEqual([1, 2]);
  const address = process.hostFunctions.get(1)?.address;
  expect(address).toBeGreaterThan(0);
  expect([...process.hostFunctions.values()]).toMatchObject(
    dispatches.map(({ id }) => ({ symbol: '_Z5visitv', kernel: id, address })),
  );
});

test('kernels that never end are named like the rest', async () => {
  const app = await buildApp('never_ends', { link: ['hip', 'roctx'] });
  const { process } = await traceKernels([app], ['--marker-trace']);
  const namesWith = (rename: boolean) =>
    nameKernels(process, { mangled: false, truncate: false, rename })
      .unfinished.filter(({ operation }) => operation.domain === 'KERNEL_DISPATCH')
      .map(({ name }) => name);
  expect(namesWith(false)).toEqual(['slow(int)', 'slow(int)']);
  expect(namesWith(true)).toEqual(['slow(int)', 'step']);
});
