// Leaves main with far more kernels queued than the queue holds. A global's destructor then waits for them.
#include <hip/hip_runtime.h>

#include "check.h"

__global__ void slow() {}

static struct WaitsAtExit {
  ~WaitsAtExit() { OK(hipDeviceSynchronize()); }
} waits;

int main() {
  for (int count = 0; count < 200; count++) slow<<<1, 1>>>();
}
