// Launches a kernel whose scratch its queue keeps, lowers the limit of what may be kept, and launches it
// again.
#include <hip/hip_runtime.h>

#include "check.h"
#include "spilling.h"

__global__ void plain() {}

int main() {
  spilling<<<64, 64>>>(nullptr, 1);
  OK(hipDeviceSynchronize());
  OK(hipDeviceSetLimit(hipExtLimitScratchCurrent, 1 << 20));
  spilling<<<64, 64>>>(nullptr, 1);
  // The runtime frees this scratch on a thread of its own, and holds the queue until then.
  plain<<<1, 1>>>();
  OK(hipDeviceSynchronize());
}
