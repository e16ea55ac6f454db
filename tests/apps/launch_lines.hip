// Launches one kernel from several lines, threads and inlined functions. Each comment gives a line's count.
#include <hip/hip_runtime.h>

#include <thread>

#include "check.h"

__global__ void work() {}

[[gnu::always_inline]] inline void inner() {
  work<<<1, 1>>>();  // 57 launches
}

[[gnu::always_inline]] inline void outer() {
  inner();           // 10 launches
  work<<<2, 1>>>();  // 10 launches
}

[[gnu::noinline]] void worker(int count) {
  for (int i = 0; i < count; i++) inner();  // 40 launches
  OK(hipDeviceSynchronize());
}

int main() {
  std::thread first([] {
    worker(17);  // 17 launches
    OK(hipGetLastError());
  });
  std::thread second([] {
    worker(23);  // 23 launches
    OK(hipGetLastError());
  });
  for (int i = 0; i < 3; i++) work<<<3, 1>>>();  // 3 launches
  for (int i = 0; i < 7; i++) inner();           // 7 launches
  for (int i = 0; i < 4; i++) outer();           // 8 launches
  for (int i = 0; i < 6; i++) outer();           // 12 launches
  first.join();
  second.join();
  OK(hipDeviceSynchronize());
}
