// Built for the GPU alone, as a code object for other programs to load. ENTRY names its first kernel.
#include <hip/hip_runtime.h>

extern "C" __global__ void ENTRY() {}

__global__ void with_lds(float* out, int at) {
  __shared__ float tile[300];
  tile[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  *out = tile[at];
}

__global__ void with_scratch(int* out, int at, double) {
  volatile int table[100];
  table[at] = 1;
  *out = table[*out];
}

__global__ void with_registers() { asm volatile("" ::: "v200", "s70"); }

// More kernels than the tracer's table starts with room for.
template <int N>
__global__ void numbered() {}
template <int... N>
void* all_of(std::integer_sequence<int, N...>) {
  static void* kernels[] = {reinterpret_cast<void*>(numbered<N>)...};
  return kernels;
}
void* instantiate() { return all_of(std::make_integer_sequence<int, 300>()); }
