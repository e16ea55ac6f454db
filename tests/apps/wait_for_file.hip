// wait_for_file FILE: launches a kernel on a new stream, and stays in hipStreamSynchronize until FILE exists.
// Prints its pid, its allocation and its stream.
#include <hip/hip_runtime.h>

#include "check.h"

__global__ void fill(int*) {}

static void wait_for(hipStream_t, hipError_t, void* path) {
  while (access(static_cast<char*>(path), F_OK) != 0) usleep(1000);
}

int main(int, char** argv) {
  int* memory;
  hipStream_t stream;
  OK(hipMalloc(&memory, 4096));
  OK(hipStreamCreate(&stream));
  printf("%d %zu %zu", getpid(), size_t(memory), size_t(stream));
  fflush(stdout);
  fill<<<dim3(3, 2), 64, 0, stream>>>(memory);
  OK(hipStreamAddCallback(stream, wait_for, argv[1], 0));
  OK(hipStreamSynchronize(stream));
  OK(hipStreamDestroy(stream));
  EXPECT(hipSetDevice(99) == hipErrorInvalidDevice);
}
