// solver STEPS GPU: one rank of a solver. Each step has two ranges, 24 kernels of three names, a copy and a
// wait.
#include <hip/hip_runtime.h>

#include <cstdlib>

#include "check.h"

extern "C" int roctxRangePushA(const char*);
extern "C" int roctxRangePop();

__global__ void flux(double*) {}
__global__ void update(double*) {}
__global__ void residual(double*) {}

int main(int, char** argv) {
  constexpr size_t kBytes = 128 << 10;
  OK(hipSetDevice(std::atoi(argv[2])));
  double *field, *halo;
  OK(hipMalloc(&field, kBytes));
  OK(hipHostMalloc(&halo, kBytes));
  for (int step = std::atoi(argv[1]); step > 0; step--) {
    roctxRangePushA("step");
    for (int stage = 0; stage < 8; stage++) {
      flux<<<1, 1>>>(field);
      update<<<1, 1>>>(field);
      residual<<<1, 1>>>(field);
    }
    roctxRangePushA("halo");
    OK(hipMemcpyAsync(halo, field, kBytes, hipMemcpyDeviceToHost));
    OK(hipDeviceSynchronize());
    roctxRangePop();
    roctxRangePop();
  }
  OK(hipHostFree(halo));
  OK(hipFree(field));
}
