// Calls the exports that programs built against HIP 5 use, directly and through dlsym.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int hipGetDeviceProperties(void* properties, int device);
int hipChooseDevice(int* device, const void* properties);

enum { kWarpSize = 276 };  // its offset in HIP 5's struct, which HIP 6 moved

int main(void) {
  static _Alignas(8) char properties[4096];
  int device = -1, failures = hipGetDeviceProperties(properties, 0);
  failures += hipChooseDevice(&device, properties);
  failures += ((int (*)(void*, int))dlsym(RTLD_DEFAULT, "hipGetDeviceProperties"))(properties, 0);
  printf("%d %d %d\n", failures, device, properties[kWarpSize]);
}
