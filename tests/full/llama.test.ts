// Real llama.cpp, as Debian builds it, on the newest HIP. Its kernels do not execute, so only counts hold.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { openCapture } from '../../src/capture/open.js';
import { expectTruth, type GpuWork, isKernel, LIFELIKE, workOf } from '../support/checks/gpu-work.js';
import { expectSameWork } from '../support/checks/same-work.js';
import { buildApp, newestRuntime, tempFolder, trace, untraced } from '../support/index.js';
import { tinyLlama } from '../support/programs/gguf.js';
import { reportOn, saved } from '../support/subcommands.js';
import { unpacked } from '../support/toolchain.js';
import { manifestOf, WITH_MANIFEST } from '../support/verdict.js';

const TOKENS = 32;

/** A folder with the model, and with what ggml looks for where it is started. */
async function install(): Promise<{ command: string[]; cwd: string }> {
  const cwd = tempFolder();
  const libraries = join(unpacked('llama'), 'lib/x86_64-linux-gnu');
  const blas = await buildApp('stand-ins/blas_stand_in', { shared: true });
  const links = {
    'libggml-hip.so': join(libraries, 'ggml/backends0/libggml-hip.so'),
    'libggml-cpu-x64.so': join(libraries, 'ggml/backends0/libggml-cpu-x64.so'),
    'libhipblas.so.2': blas,
    'librocblas.so.4': blas,
    // The backend was built against HIP 6. HIP 7 still has every versioned symbol that it uses.
    'libamdhip64.so.6': newestRuntime.hipLibrary,
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(cwd, name));
  const path = [cwd, newestRuntime.libraries, libraries, join(libraries, 'llama')].join(':');
  const bench = [join(unpacked('llama'), 'bin/llama-bench'), '-m', saved('tiny.gguf', tinyLlama(4), cwd)];
  const work = ['-t', '1', '-r', '1', '-p', '64', '-n', String(TOKENS), '-o', 'jsonl'];
  return { command: [String(newestRuntime.loader), '--library-path', path, ...bench, ...work], cwd };
}

async function bench(flags?: string[]) {
  const { command, cwd } = await install();
  const options = { cwd, env: { ...LIFELIKE, VGPU_COUNT: '1' } };
  const run = await (flags ? trace(flags, command, options) : untraced(command, options));
  expect(run.exitCode, run.stderr).toBe(0);
  return run;
}

let work: GpuWork;

beforeAll(async () => {
  work = workOf(await bench(['--runtime-trace', ...WITH_MANIFEST, '-f', 'capture']));
});

test('it gives the GPU the same work as untraced', async () => {
  const alone = await bench();
  expect(alone.stdout.match(/"backends": "ROCm"/g)).toHaveLength(2);
  expectSameWork(work.run, alone);
});

test("the trace is complete, and has the kernels and copies of the GPU's log", () => {
  expect(manifestOf(work.run).complete).toBe(true);
  expect(work.kernels.length).toBeGreaterThan(50 * TOKENS);
  expectTruth(work);
});

test('each kernel leads to its launch, and the decoding steps to replays of a graph', () => {
  const causes = work.kernels.map(({ call, graph }) => `${work.calls.get(call)?.name} ${graph > 0}`);
  expect(new Set(causes)).toEqual(new Set(['hipLaunchKernel false', 'hipGraphLaunch true']));
  const replays = [...work.calls.values()].filter(({ name }) => name === 'hipGraphLaunch');
  const sizes = replays.map(
    ({ correlation }) => work.kernels.filter(({ call }) => call === correlation).length,
  );
  expect(replays.length).toBeGreaterThanOrEqual(TOKENS);
  expect(new Set(sizes.slice(-TOKENS)).size).toBe(1);
});

test("the report counts the log's kernels, and finds no failed call", async () => {
  const report = await reportOn(work.run.file('.capture'));
  const own = (name: string) => !name.startsWith('__amd_rocclr_');
  const counted = report.kernels?.filter(({ name }) => own(name)).reduce((sum, { calls }) => sum + calls, 0);
  expect(counted).toBe(work.run.gpuLog().filter((it) => isKernel(it) && own(it.name)).length);
  expect(report.errors).toEqual([]);
});

test('the report tells the decoding steps from the prefills', async () => {
  const { steps } = await reportOn(work.run.file('.capture'));
  // llama-bench warms up with one more of each.
  expect(steps).toMatchObject({ range: null, count: TOKENS + 1, other_phases: [{ count: 2 }] });
});

/** Kernels, and the function of ggml's that its source has launch them. */
const OPERATORS = {
  rms_norm_f32: 'ggml_cuda_op_rms_norm',
  quantize_mmq_q8_1: 'ggml_cuda_mul_mat_q',
  mul_mat_q: 'ggml_cuda_mul_mat_q',
  quantize_q8_1: 'ggml_cuda_mul_mat_vec_q',
  mul_mat_vec_q: 'ggml_cuda_mul_mat_vec_q',
  rope_norm: 'ggml_cuda_op_rope',
  k_set_rows: 'ggml_cuda_op_set_rows',
  k_get_rows: 'ggml_cuda_op_get_rows',
  k_bin_bcast: 'ggml_cuda_op_add',
  unary_gated_op_kernel: 'ggml_cuda_op_swiglu',
  flash_attn: 'ggml_cuda_flash_attn_ext',
};

test('with --call-stacks, kernels get their operators from the stripped library, also through graphs', async () => {
  const { run, kernels } = workOf(await bench(['--kernel-trace', '--call-stacks', '-f', 'capture']));
  const capture = openCapture(run.file('.capture'));
  onTestFinished(() => capture.close());
  expect(kernels.filter(({ graph }) => graph).length).toBeGreaterThan(50 * TOKENS);
  const wrong = kernels.filter(({ stack, symbol, graph }) => {
    const frames = capture.processes[0].stacks?.at(stack) ?? [];
    const parting = frames.findIndex(({ kind }) => kind === 'graph');
    const [, operator] = Object.entries(OPERATORS).find(([name]) => symbol.includes(name)) ?? [];
    const hasOperator = frames.slice(parting + 1).some((it) => operator && it.function.includes(operator));
    return !hasOperator || parting >= 0 !== graph > 0;
  });
  expect(wrong.map(({ symbol }) => symbol)).toEqual([]);
});
