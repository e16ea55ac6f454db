// A stand-in for the kernel with which HIP after 7.2 copies a batch. It has that name and those parameters,
// and copies nothing. It is launched once as HIP does, and once with parameters that mean something else.
#include <hip/hip_runtime.h>

#include "../check.h"

struct Entry {
  void *source, *destination;
  uint64_t elements;
  uint32_t element_bytes, trailing_bytes;
};

extern "C" __global__ void __amd_rocclr_copyBufferBatch(const Entry*, uint32_t, uint32_t) {}

int main() {
  Entry* entries;
  void *host, *device;
  OK(hipMalloc(&device, 4096));
  OK(hipHostMalloc(&host, 4096));
  OK(hipHostMalloc(&entries, 2 * sizeof *entries));
  entries[0] = {host, device, 250, 4, 3};
  entries[1] = {host, device, 4, 16, 0};
  __amd_rocclr_copyBufferBatch<<<dim3(3, 2), 512>>>(entries, 512, 3 * 512);
  __amd_rocclr_copyBufferBatch<<<dim3(3, 2), 512>>>(reinterpret_cast<Entry*>(8), 1, 2);
  OK(hipDeviceSynchronize());
}
