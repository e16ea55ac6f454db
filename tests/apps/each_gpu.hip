// Uses every GPU that HIP shows, and prints their PCI buses. Device n's kernel has n + 1 work-items.
#include <hip/hip_runtime.h>

#include "check.h"

__global__ void visit() {}

int main() {
  int count = 0;
  if (hipGetDeviceCount(&count) != hipSuccess) return 0;
  for (int device = 0; device < count; device++) {
    int bus;
    OK(hipDeviceGetAttribute(&bus, hipDeviceAttributePciBusId, device));
    printf("%d\n", bus);
    OK(hipSetDevice(device));
    visit<<<1, device + 1>>>();
    OK(hipDeviceSynchronize());
  }
}
