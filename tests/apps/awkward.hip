// Two threads that launch, copy and allocate inside ranges, with text that tends to break formats.
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>

#include <thread>
#include <utility>

#include "check.h"

template <class>
__global__ void lengthy() {}
extern "C" __global__ void brief() {}

static const char* const kMessages[] = {
    "say \"hi\", twice", "two\nlines\r\n\tand a \\", "\x1b[31mred\x1b[0m", "not UTF-8: \xff\xc3(",
    "é漢🙂 '); --",
};

static void work() {
  constexpr size_t kBytes = 1 << 20;
  hipStream_t stream;
  void *host, *device;
  OK(hipStreamCreate(&stream));
  OK(hipHostMalloc(&host, kBytes));
  OK(hipMalloc(&device, kBytes));
  OK(hipMemcpyAsync(device, host, kBytes, hipMemcpyHostToDevice, stream));
  lengthy<std::make_integer_sequence<int, 1000>><<<1, 1, 0, stream>>>();
  for (const char* message : kMessages) {
    roctxRangePush(message);
    roctxMark(message);
    for (int round = 0; round < 4; round++) brief<<<1, 1, 0, stream>>>();
    roctxRangePop();
  }
  OK(hipStreamSynchronize(stream));  // see "Copies" in docs/testing.md
  OK(hipMemcpyAsync(host, device, kBytes, hipMemcpyDeviceToHost, stream));
  OK(hipFree(device));
}

int main() {
  // This range ends inside the next, so the two cannot nest.
  const roctx_range_id_t crossing = roctxRangeStart("crossing");
  OK(hipInit(0));
  std::thread other(work);
  other.join();
  roctxRangePush("main");
  roctxRangeStop(crossing);
  roctxRangePop();
  work();
}
