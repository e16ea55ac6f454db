import { expect, test } from 'vitest';
import { ownFrame, qualifiedName } from '../../../src/model/stacks/own-code';
import { CUT_FRAME, type Frame, GRAPH_FRAME } from '../../../src/model/stacks/stacks';

const native = (name: string, file = '', path = '/home/me/app'): Frame => ({
  kind: 'native',
  function: name,
  file,
  line: file ? 7 : 0,
  binary: { path, buildId: '' },
});
const python = (file: string, name = 'f'): Frame => ({ kind: 'python', function: name, file, line: 7 });
const MAIN = native('main', '/home/me/main.hip');

test.each([
  native('hipMemcpy', './hipamd/src/hip_memory.cpp', '/usr/lib/x86_64-linux-gnu/libamdhip64.so.5.7.1'),
  native('hipLaunchKernel', 'hip_module.cpp', '/scratch/env/lib/libamdhip64.so.6.3.42134-9a63ab0'),
  native('MPI_Send', 'send.c', '/scratch/env/lib/libmpi-3f2a9c1e.so.40.30.1'),
  native('rocblas_sgemm', '/build/gemm.cpp', '/home/me/env/lib/librocblas.so.4'),
  native('f', '/build/x.cpp', '/opt/rocm-6.4.1/lib/libanything.so'),
  native('hipMalloc<float>', '/home/me/env/include/hip/hip_runtime_api.h'),
  native('__device_stub__saxpy(float*)', '/home/me/main.hip'),
  native(
    'operator()',
    '/usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/bits/std_thread.h',
  ),
  native('parallel_for<F>', '/home/me/kokkos/core/src/Kokkos_Parallel.hpp'),
  native('forall', '/home/me/raja/include/RAJA/pattern/forall.hpp'),
  native('sort', '/home/me/env/include/thrust/sort.h'),
  native('dgemm', '/usr/local/src/conda/magma-2.9.0/gemm.cpp', '/scratch/env/lib/libmagma.so'),
  python('/home/me/venv/lib/python3.12/site-packages/transformers/trainer.py'),
  python('/usr/lib/python3/dist-packages/torch/_tensor.py'),
  python('/home/me/env/lib/python3.13t/threading.py'),
  python('<frozen runpy>'),
  python('torch/nn/modules/linear.py'),
  python('threading.py'),
  python('/tmp/torchinductor_me/ab/cab.py'),
  CUT_FRAME,
])('$function of $file is not the user’s', (frame) => {
  expect(ownFrame([MAIN, frame])).toBe(MAIN);
});

test.each([
  native('f', '/opt/rocm-examples/saxpy/main.hip', '/opt/rocm-examples/saxpy/saxpy'),
  native('f', '/home/me/hip/include/hip/helpers.h', '/home/me/hip/libhipster.so'),
  native('std::vector<int> load<int>()', '/usr/src/app/thrust/load.cpp', '/usr/local/bin/app'),
  native('f', '/home/me/solver.hip', '/home/me/libmpisolver.so'),
  python('/home/me/torch/train.py'),
  python('/home/me/python3/threading.py'),
  python('models/net.py'),
])('$function of $file is the user’s', (frame) => {
  expect(ownFrame([MAIN, frame])).toBe(frame);
});

test('a function keeps its line when it launches a kernel of its own name', () => {
  const wrapper = native('Solver::step()', '/home/me/a.hip');
  expect(ownFrame([MAIN, wrapper, native('gpu::__device_stub__step(int*)')])).toBe(wrapper);
});

test.each([
  ['void ns::f<std::vector<int> >(float*)', 'ns::f'],
  ['main::{lambda()#2}::operator()() const', 'main'],
  ['forall<(lambda at c.hip:23:18)>', 'forall'],
  ['operator()', 'operator()'],
  ['void Axpy<float>::operator()<int>(int) const', 'Axpy::operator()'],
  ['Log<A>& Log<A>::operator<< <int>(int)', 'Log::operator<<'],
  ['Vector<double>::operator+=(Vector<double> const&)', 'Vector::operator+='],
  ['Handle<A>::operator->()', 'Handle::operator->'],
  ['Scalar::operator unsigned long() const', 'Scalar::operator unsigned long'],
  ['apply_operator(int)', 'apply_operator'],
  ['decltype(auto) std::apply<F, T>(F&&, T&&)', 'std::apply'],
  ['decltype (({parm#1}.size)()) count<V>(V const&)', 'count'],
])('%s is called %s', (name, short) => {
  expect(qualifiedName(name)).toBe(short);
});

test('through a graph, the line is the one that captured', () => {
  const captured = native('build', '/home/me/graph.hip');
  expect(ownFrame([MAIN, GRAPH_FRAME, MAIN, captured])).toBe(captured);
});

test('an installed program gives its most telling frame', () => {
  const library = '/usr/lib/libggml-hip.so';
  const operator = native('ggml_cuda_op_rms_norm(ggml_tensor*)', '', library);
  const start = native('__libc_start_main', '', '/lib/libc.so.6');
  expect(ownFrame([start, native('', '', '/usr/bin/llama-cli'), operator, native('', '', library)])).toBe(
    operator,
  );
  const layer = python('/v/lib/python3.12/site-packages/vllm/layers/linear.py');
  const inner = python('/v/lib/python3.12/site-packages/torch/_ops.py');
  expect(ownFrame([python('/v/bin/vllm', '<module>'), layer, inner])).toBe(layer);
  expect(ownFrame([layer, native('dgemm', '', '/home/me/miniforge3/envs/ml/lib/libmagma.so')])).toBe(layer);
  const node = native('torch::autograd::generated::MmBackward0::apply(list&&)', '', '/v/libtorch_cpu.so');
  expect(ownFrame([start, node, native('at::native::gemm()', '', '/v/libtorch_hip.so')])).toBe(node);
  expect(ownFrame([start])).toBeUndefined();
});

test('without lines, it is the user’s function', () => {
  const step = native('step(int)');
  expect(ownFrame([native('main'), step, native('void Kokkos::parallel_for<F>(F const&)')])).toBe(step);
});
