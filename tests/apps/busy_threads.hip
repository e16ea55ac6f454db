// busy_threads MARKS KERNELS: two waves of four threads, the second on the rings of the first. Each thread
// makes MARKS marks, and KERNELS launches and copies inside ranges, one of which another thread stops.
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>

#include <string>
#include <thread>
#include <vector>

#include "check.h"

__global__ void work(char*) {}

static void run(int marks, int kernels, roctx_range_id_t handed_over) {
  constexpr size_t kBytes = 1 << 20;
  char *host, *device;
  hipStream_t stream;
  OK(hipStreamCreate(&stream));
  OK(hipHostMalloc(&host, kBytes));
  OK(hipMalloc(&device, kBytes));
  for (int i = 0; i < kernels; i++) {
    roctxRangePushA("step");
    work<<<1, 1, 0, stream>>>(device);
    OK(hipMemcpyAsync(host, device, kBytes, hipMemcpyDeviceToHost, stream));
    roctxRangePop();
  }
  // Long texts that never repeat fill a ring faster than the collector empties it.
  for (int i = 0; i < marks; i++)
    roctxMarkA(i % 100 ? "mark" : (std::string(20'000, 'x') + std::to_string(i)).c_str());
  roctxRangeStop(handed_over);
  OK(hipStreamSynchronize(stream));
  OK(hipFree(device));
}

int main(int, char** argv) {
  for (int wave = 0; wave < 2; wave++) {
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
      threads.emplace_back(run, atoi(argv[1]), atoi(argv[2]), roctxRangeStartA("thread"));
    for (auto& thread : threads) thread.join();
    usleep(50'000);
  }
}
