// Launches a kernel whose scratch its queue keeps, then twice one whose scratch is too large to keep.
#include <hip/hip_runtime.h>

#include "check.h"

template <int kWords>
__global__ void spill(int* out, int index) {
  volatile int words[kWords];
  words[index] = index;
  *out = words[index / 2];
}

int main() {
  spill<16><<<64, 64>>>(nullptr, 1);
  OK(hipDeviceSynchronize());
  for (int i = 0; i < 2; i++) {
    spill<4096><<<4096, 64>>>(nullptr, 1);
    OK(hipDeviceSynchronize());
  }
  // The runtime frees the last scratch on a thread of its own, and holds the queue until then.
  spill<16><<<64, 64>>>(nullptr, 1);
  OK(hipDeviceSynchronize());
}
