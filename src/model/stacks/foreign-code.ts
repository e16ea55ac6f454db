// How the paths of code that is not the user's look. A folder's name alone never decides, as a project may have any.

const words = (list: string): string => `(${list.trim().split(/\s+/).join('|')})`;
const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join('|'));
/** A wheel adds a hash before `.so`, and HIP's build its commit after the version. */
const libraries = (names: string): string => `(^|/)lib${names}(-[\\da-f.]+)?\\.so(\\.\\d[\\w.+~-]*)?$`;

const ROCM_LIBRARIES = words(`
  amdhip64 amd_comgr amdocl64 hsa-runtime64 hsakmt hsa-amd-aqlprofile rccl MIOpen migraphx\\w* Tensile\\w* aotriton\\w*
  (roc|hip)(blas|blaslt|fft|rand|solver|sparse|sparselt|tensor|rtc|alution|shmem) roctx64 roctracer64
  rocprof[\\w-]* rocm_smi64 rocm-core cudart cuda`);
const SYSTEM_LIBRARIES = words(`
  c m dl rt pthread stdc\\+\\+ c\\+\\+ c\\+\\+abi gcc_s gfortran ffi gomp iomp5 omp omptarget[\\w.]* tbb python[\\d.]*\\w?`);
const ROCM_HEADERS = words(
  `hsa rccl miopen (roc|hip)(blas|blaslt|fft|rand|solver|sparse) rocprofiler-sdk[\\w-]*`,
);
const PYTHON_MODULES = words(`
  _weakrefset abc bdb cProfile codeop contextlib copy functools inspect os pdb pickle pkgutil profile queue runpy
  selectors socketserver subprocess threading timeit traceback typing warnings weakref`);
const PYTHON_PACKAGES = words(
  'asyncio collections concurrent ctypes importlib logging multiprocessing unittest',
);

/** ROCm, the system, and the interpreter with its standard library: binaries and source files alike. */
export const PLATFORM_PATH = anyOf(
  '^/opt/rocm(-[\\d.]+)?/',
  libraries(ROCM_LIBRARIES),
  libraries(SYSTEM_LIBRARIES),
  '/_rocm_sdk_\\w+/',
  '(^|/)(ld-linux[^/]*|ld-[\\d.]+\\.so|linux-vdso[^/]*|python[\\d.]*[dt]?)$',
  `/include/(c\\+\\+/|hip/(hip_runtime|hip_ext\\.h|amd_detail/)|${ROCM_HEADERS}/)`,
  '/lib(64)?/(clang|gcc)/.*/include/',
  '/sysroot/usr/include/',
  '/lib(64)?/python\\d[\\d.]*t?/(?!(site|dist)-packages/)',
  '^<(frozen|built-in)',
);

const FRAMEWORKS = words('torch functorch triton jax jaxlib tensorflow cupy numba numpy pybind11');

/** What stands between any program and ROCm: frameworks, the code that they generate, and portability layers. */
export const FRAMEWORK_PATH = anyOf(
  `/(site|dist)-packages/${FRAMEWORKS}/`,
  libraries(
    words(
      'torch\\w* c10\\w* (trilinos_)?kokkos\\w* RAJA camp umpire mpi(ch|cxx|fort|_\\w+)? uc[mpst](_\\w+)?',
    ),
  ),
  '/(torchinductor_[^/]*|\\.triton|torch_compile_cache)/',
  '^<(eval_with_key|string>)',
  '/include/(thrust|rocprim|hipcub|RAJA|camp|umpire|alpaka|ATen|c10|pybind11)/',
  '(^|/)Kokkos\\w*_\\w+\\.[ch]pp$',
);

/** Any other package. */
export const INSTALLED_PATH = anyOf(
  '/(site|dist)-packages/',
  '^(/usr)?/(lib|lib64|libexec|bin|sbin|include|share)/',
  '^/usr/local/include/',
  '/(\\.?conda|(ana|mini)conda|miniforge|mambaforge|(micro)?mamba)\\d?/(envs/[^/]+/)?(lib|bin|include)/',
  // Conda's binaries often keep their lines, under the folders in which they were built.
  '^/usr/local/src/conda/|/conda-bld/|/feedstock_root/build_artifacts/',
  '/opt/spack/',
  '^/nix/store/',
);

// PyTorch's profiler cuts the folders of sys.path off each file, so there only a package's name tells whose it is.
export const SHORT_PLATFORM_PATH = anyOf(`^${PYTHON_MODULES}\\.py$`, `^${PYTHON_PACKAGES}/`);
export const SHORT_FRAMEWORK_PATH = anyOf(`^${FRAMEWORKS}/`);
export const SHORT_INSTALLED_PATH = anyOf(
  `^${words(`
    _pytest accelerate aiter apex bitsandbytes click datasets deepspeed diffusers einops fairscale flash_attn hydra
    ipykernel IPython lightning lightning_fabric peft pluggy pytorch_lightning ray sglang timm torchaudio torchmetrics
    torchrec torchvision tornado tqdm traitlets transformer_engine transformers trl vllm xformers`)}/`,
);

/** A template's code lies in the program that uses it, and without lines only its name tells whose it is. */
export const PLATFORM_FUNCTION = anyOf(
  `^${words('std __gnu_cxx hip_impl')}::`,
  '__device_stub__',
  `^${words('_start __libc_start_\\w+ hipLaunchKernelGGL hipExtLaunchKernelGGL')}$`,
);
export const FRAMEWORK_FUNCTION = anyOf(
  `^${words('Kokkos RAJA camp umpire alpaka thrust rocprim hipcub at c10 torch pybind11')}::`,
);
