// Leaves two kernels unfinished, behind a callback that never returns. The second is inside a range.
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>

#include "check.h"

__global__ void slow(int) {}

static void block(hipStream_t, hipError_t, void*) {
  for (;;) pause();
}

int main() {
  slow<<<1, 1>>>(0);
  OK(hipDeviceSynchronize());
  OK(hipStreamAddCallback(nullptr, block, nullptr, 0));
  slow<<<1, 1>>>(1);
  roctxRangePush("step");
  slow<<<1, 1>>>(2);
  _exit(0);
}
