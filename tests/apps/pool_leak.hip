// pool_leak FREED: takes ten buffers of 64 MiB from the stream-ordered pool, by both calls, and frees FREED
// of them.
#include <hip/hip_runtime.h>

#include <cstdlib>

#include "check.h"

__global__ void use(void*) {}

int main(int, char** argv) {
  hipStream_t stream;
  hipMemPool_t pool;
  OK(hipStreamCreate(&stream));
  OK(hipDeviceGetDefaultMemPool(&pool, 0));
  for (int i = 0; i < 10; i++) {
    void* buffer;
    OK(i % 2 ? hipMallocFromPoolAsync(&buffer, 64 << 20, pool, stream)
             : hipMallocAsync(&buffer, 64 << 20, stream));
    use<<<1, 1, 0, stream>>>(buffer);
    if (i < atoi(argv[1])) OK(i == 2 ? hipFree(buffer) : hipFreeAsync(buffer, stream));
  }
  OK(hipStreamSynchronize(stream));
}
