// Tells a library's code from the user's, who can change only their own.
import type { Process } from '../../model/trace';
import type { NameGroups } from '../totals/name-groups';

const PYTORCH_KERNEL = /\bat::native::|^_ZN2at6native/;

/** The namespaces of libraries' kernels. Those of Kokkos and RAJA are not here: they wrap the user's code. */
const NAMESPACES =
  'at|c10|rocprim|hipcub|cub|rocsolver|rocsparse|rocrand|rocshmem|ck|ck_tile|cutlass|aiter|vllm|sglang|flash|flashinfer|fbgemm_gpu|transformer_engine|xla|tensorflow|Eigen';
const PREFIXES =
  '__amd_rocclr_|[nr]ccl|msccl|(Custom_)?Cijk_|roc(blas|solver|sparse|fft)_|fft_(rtc|fwd|back)|MIOpen|miopen|naive_conv_|igemm_|triton_(poi|red|per|tem|for)_|nvjet_|sm\\d+_xmma_|cudnn';
const LIBRARY_KERNEL = new RegExp(
  `^(void )?((${NAMESPACES})::|${PREFIXES})|^_ZN?\\d+((${NAMESPACES})\\d|${PREFIXES})`,
);

export const isLibraryKernel = (name: string): boolean => LIBRARY_KERNEL.test(name);

export const hasPyTorchKernels = (kernels: NameGroups): boolean =>
  kernels.all.some(({ name }) => PYTORCH_KERNEL.test(name));

/** In Python, GPU memory belongs to a framework's pool, which keeps it to the end. */
export const runsPython = ({ command }: Process): boolean => /(^|\/)python[\d.]*$/.test(command[0] ?? '');
