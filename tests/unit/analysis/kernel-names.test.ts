// What a kernel's name tells: its family, whether it is a collective, and its short name.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { collectiveOf } from '../../../src/analysis/kernels/collective-names';
import { familyOf } from '../../../src/analysis/kernels/families';
import { shortName, shortNames } from '../../../src/analysis/kernels/short-names';
import { projectRoot } from '../../setup/cache.mjs';
import { SEEDED } from '../../support/made-up/memory-trace';

const aten = (functor: string, kernel = 'vectorized_elementwise_kernel<4') =>
  `void at::native::${kernel}, at::native::${functor}, std::array<char*, 2ul> >(int, at::native::${functor})`;
const COPY = 'direct_copy_kernel_cuda(at::TensorIteratorBase&)::{lambda(float)#1}';
const tensile = (rest: string) =>
  `Cijk_Alik_Bljk_BBS_BH_Bias_HA_S_SAV_UserArgs_MT256x32x64_MI16x16x1_${rest}`;

test('real names get their model-labelled families', () => {
  const text = readFileSync(join(projectRoot, 'tests/fixtures/kernel-families.tsv'), 'utf8');
  const rows = text
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split('\t'));
  expect(rows.map(([, name]) => [familyOf(name), name])).toEqual(rows);
});

test.each([
  ['casts', aten('bfloat16tofloat32_copy_kernel_cuda(at::TensorIteratorBase&)::{lambda(c10::BFloat16)#1}')],
  ['casts', aten(`gpu_kernel_impl<at::native::${COPY}>`, 'elementwise_kernel<128')],
  ['layout', aten(`gpu_kernel_impl_nocast<at::native::${COPY}>`, 'elementwise_kernel<128')],
  ['casts', 'triton_poi_fused__to_copy_3'],
  ['elementwise', 'triton_poi_fused_addmm_gelu_2'],
  ['GEMM', 'triton_tem_fused_mm_0'],
  ['FFT', 'fft_rtc_fwd_len256_factors_4_4_4_4_wgs_64_tpt_64_halfLds_sp_ip_CI_unitstride_sbrr_dirReg'],
  ['convolution', 'igemm_wrw_gtcx3_nhwc_bf16_bx0_ex1_bt128x64x32'],
  ['other', 'JacobiIterationKernel(int, double, double)'],
])('%s: %s', (family, name) => {
  expect(familyOf(name)).toBe(family);
});

test.each([
  ['all-reduce', 'void vllm::cross_device_reduce_2stage<float, 2>(float*)'],
  ['all-reduce', '_ZN4vllm26cross_device_reduce_2stageIfLi2EEEvPT_.kd'],
  ['all-reduce', 'cross_device_reduce_1stage'],
  ['all-reduce', '_ZN5aiter33reduce_scatter_cross_device_storeIDF16bLi8EEEvPNS_8RankDataE'],
  ['all-reduce', 'void quickreduce::allreduce_prototype_twoshot<quickreduce::AllReduceTwoshot<__half>>(int)'],
  ['all-reduce', 'void aiter::allReduceQuantFp8<std::bfloat16_t, 2>(aiter::RankData*)'],
  ['all-gather', 'ncclDevKernel_AllGather_RING_LL(ncclDevKernelArgsStorage<4096ul>)'],
  ['send/receive', 'ncclKernel_SendRecv_RING_SIMPLE_Sum_int8_t'],
  ['all-to-all', 'void deep_ep::intranode::dispatch<8, 768>(int4*)'],
  ['unknown collective', '_Z21ncclDevKernel_Generic24ncclDevKernelArgsStorageILm4096EE'],
  [undefined, 'void block_all_reduce_sum<256>(float*)'],
  [undefined, 'triton_poi_fused_all_reduce_0'],
  [undefined, 'broadcast(float*)'],
  [undefined, 'void scale<ncclFloat>(AllReduceParams)'],
])('is %s: %s', (collective, name) => {
  expect(collectiveOf(name)).toBe(collective);
});

test.each([
  ['scale(float*, float)', 'scale(float*, float)'],
  ['CUDAFunctor_add<bf16> in vectorized_elementwise', aten('CUDAFunctor_add<c10::BFloat16>')],
  [
    'MulFunctor<float> in vectorized_elementwise',
    aten('AUnaryFunctor<float, float, float, at::native::binary_internal::MulFunctor<float> >'),
  ],
  ['Cijk_Alik_Bljk_BBS MT256x32x64', tensile('SN')],
  [
    'PairEAM<TagPairEAMKernelA> in ParallelFor',
    'void Kokkos::Impl::hip_parallel_launch_constant_memory<Kokkos::Impl::ParallelFor<LAMMPS_NS::PairEAM<Kokkos::HIP>, Kokkos::RangePolicy<Kokkos::HIP, LAMMPS_NS::TagPairEAMKernelA>, Kokkos::HIP> >()',
  ],
  [
    'relax<long> in RAJA',
    'void RAJA::policy::hip::impl::forall_hip_kernel<256ul, RAJA::Iterators::numeric_iterator<long>, Mesh::relax()::{lambda(int)#1}>(int)',
  ],
  [
    'saxpy<float> in thrust',
    'void thrust::hip_rocprim::__parallel_for::kernel<256u, thrust::hip_rocprim::for_each_f<thrust::device_ptr<float>, saxpy>, long>(long)',
  ],
  [
    'scan<long> in rocprim',
    'void rocprim::detail::trampoline_kernel<rocprim::detail::wrapped_scan_config<rocprim::default_config, long>, ihipStream_t*>(int)',
  ],
  ['compute_fluxes, line 23 (OpenMP)', '__omp_offloading_fd00_1a2b3c4d__Z14compute_fluxesPdi_l23'],
  ['stencil<double, 7>', 'void physics::stencil<double, 7>(double const*, double*, int, int, int)'],
])('%s', (short, name) => {
  expect(shortName(name)).toBe(short);
});

test('kernels that would look alike show where they differ', () => {
  expect(shortNames([tensile('SN_GSU1_WG4'), tensile('SN_GSU8_WG4')])).toEqual([
    'Cijk_Alik_Bljk_BBS MT256x32x64 [GSU1]',
    'Cijk_Alik_Bljk_BBS MT256x32x64 [GSU8]',
  ]);
});

test('any distinct names stay distinct, and have a family', () => {
  const part = fc.constantFrom('<', '>', '(', ')', '::', ' ', '_Z', 'N3', '9', 'k'.repeat(49), 'Kokkos', 'é');
  const name = fc.array(part, { minLength: 1 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(fc.uniqueArray(name), (names) => {
      expect(new Set(shortNames(names)).size).toBe(names.length);
      expect(names.map(familyOf)).not.toContain(undefined);
    }),
    SEEDED,
  );
});
