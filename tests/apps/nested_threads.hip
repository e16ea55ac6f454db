// nested_threads STEPS: four threads each repeat one nested pattern, and print their ids.
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>

#include <thread>
#include <vector>

#include "check.h"

static void work(int steps) {
  printf("%d\n", thread_id());
  for (int step = 0, device; step < steps; step++) {
    roctxRangePushA("outer");
    OK(hipGetDevice(&device));
    roctxRangePushA("inner");
    OK(hipSetDevice(device));
    roctxRangePop();
    roctxMarkA("done");
    roctxRangePop();
  }
}

int main(int, char** argv) {
  std::vector<std::thread> threads;
  for (int i = 0; i < 4; i++) threads.emplace_back(work, atoi(argv[1]));
  for (auto& thread : threads) thread.join();
}
