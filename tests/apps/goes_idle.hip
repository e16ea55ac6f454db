// goes_idle STREAMS [scratch]: runs a kernel and a copy on each stream, then sleeps. Prints the share of a
// core that it used asleep. A kernel that needs scratch fires the event that all queues share.
#include <hip/hip_runtime.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "spilling.h"

__global__ void nothing(int*) {}

int main(int argc, char** argv) {
  int *memory, host;
  if (hipMalloc(&memory, sizeof host) != hipSuccess) return 1;
  hipStream_t stream = nullptr;
  for (int i = 0; i < atoi(argv[1]); i++) {
    if (i > 0 && hipStreamCreate(&stream) != hipSuccess) return 1;
    nothing<<<1, 64, 0, stream>>>(memory);
    if (argc > 2) spilling<<<1, 64, 0, stream>>>(memory, 1);
    if (hipMemcpyAsync(&host, memory, sizeof host, hipMemcpyDeviceToHost, stream) != hipSuccess) return 1;
  }
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  usleep(100000);
  const clock_t before = clock();
  usleep(500000);
  printf("%.2f\n", 2.0 * (clock() - before) / CLOCKS_PER_SEC);
}
