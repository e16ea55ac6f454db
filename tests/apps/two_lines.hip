// Launches one kernel from two lines. Tests find the lines by their text.
#include <hip/hip_runtime.h>

#include "check.h"

__global__ void touch(int* cell) { *cell = 1; }

int main() {
  int* cell = nullptr;
  OK(hipMalloc(&cell, 1 << 22));
  for (int i = 0; i < 3; i++) touch<<<1, 1>>>(cell);  // Thrice
  touch<<<1, 1>>>(cell);                              // Once
  OK(hipGetLastError());
  OK(hipFree(cell));
}
