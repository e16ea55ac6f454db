// For each count on its standard input, makes so many rounds of a launch, a copy and a wait, and prints their
// wall time.
#include <hip/hip_runtime.h>

#include "../../apps/check.h"

__global__ void scale(float*, int) {}

int main() {
  constexpr size_t kBytes = 64 << 10;  // HIP may copy less with a kernel
  hipStream_t stream;
  float *host, *device;
  OK(hipStreamCreate(&stream));
  OK(hipHostMalloc(&host, kBytes));
  OK(hipMalloc(&device, kBytes));
  setlinebuf(stdout);
  for (int rounds; scanf("%d", &rounds) == 1;) {
    const uint64_t start = now_ns();
    for (int round = 0; round < rounds; round++) {
      scale<<<64, 256, 0, stream>>>(device, kBytes / sizeof(float));
      OK(hipMemcpyAsync(host, device, kBytes, hipMemcpyDeviceToHost, stream));
      OK(hipStreamSynchronize(stream));
    }
    printf("%lu\n", now_ns() - start);
  }
}
