// Launches one kernel. As a program, or as a plugin whose `run` is called by load_plugin.
#include <hip/hip_runtime.h>

__global__ void nothing(int*) {}

extern "C" int run() {
  int* memory;
  if (hipMalloc(&memory, 64) != hipSuccess) return 1;
  nothing<<<1, 64>>>(memory);
  return hipDeviceSynchronize() != hipSuccess || hipFree(memory) != hipSuccess;
}

int main() { return run(); }
