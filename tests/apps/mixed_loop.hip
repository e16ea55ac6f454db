// mixed_loop ROUNDS: launches, copies and synchronises in turn, all inside one range. A first round warms up.
#include <hip/hip_runtime.h>

#include <cstdlib>

#include "check.h"

extern "C" int roctxRangePushA(const char*);
extern "C" int roctxRangePop();

__global__ void scale(float*, int) {}

int main(int, char** argv) {
  constexpr size_t kBytes = 64 << 10;  // HIP may copy less with a kernel
  roctxRangePushA("whole run");
  hipStream_t stream;
  float *host, *device;
  OK(hipStreamCreate(&stream));
  OK(hipHostMalloc(&host, kBytes));
  OK(hipMalloc(&device, kBytes));
  for (long round = 0; round <= atol(argv[1]); round++) {
    scale<<<64, 256, 0, stream>>>(device, kBytes / sizeof(float));
    OK(hipMemcpyAsync(host, device, kBytes, hipMemcpyDeviceToHost, stream));
    OK(hipStreamSynchronize(stream));
  }
  roctxRangePop();
}
