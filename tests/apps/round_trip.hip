// Allocates on device 0, uploads, launches a kernel and downloads.
#include <hip/hip_runtime.h>

#include "check.h"

__global__ void work(char*) {}

int main() {
  const size_t bytes = 3 << 20;
  char *host, *device;
  OK(hipHostMalloc(&host, bytes));
  OK(hipMalloc(&device, bytes));
  OK(hipMemcpy(device, host, bytes, hipMemcpyHostToDevice));
  work<<<1, 1>>>(device);
  OK(hipDeviceSynchronize());  // see "Copies" in docs/testing.md
  OK(hipMemcpy(host, device, bytes, hipMemcpyDeviceToHost));
  OK(hipFree(device));
  printf("0x%016zx", size_t(device));
}
