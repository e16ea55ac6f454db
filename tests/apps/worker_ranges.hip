// As in a training loop: the main thread opens "backward" and waits, while a worker thread launches its
// kernels.
#include <hip/hip_runtime.h>

#include <cstdint>
#include <thread>

extern "C" {
int roctxRangePushA(const char*);
int roctxRangePop();
uint64_t roctxRangeStartA(const char*);
void roctxRangeStop(uint64_t);
}

__global__ void forward(int) {}
__global__ void gradient(int) {}

int main() {
  for (int step = 0; step < 5; step++) {
    const uint64_t range = roctxRangeStartA("step");
    roctxRangePushA("forward");
    forward<<<1, 1>>>(0);
    roctxRangePop();
    roctxRangePushA("backward");
    std::thread([] {
      for (int layer = 0; layer < 4; layer++) gradient<<<1, 1>>>(0);
    }).join();
    if (hipDeviceSynchronize() != hipSuccess) return 1;
    roctxRangePop();
    roctxRangeStop(range);
  }
}
