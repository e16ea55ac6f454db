// event_times [reset|exit|capture]: prints the nanoseconds between HIP events around kinds of work.
// Then it leaves work in flight, or captures launches into a graph.
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>

#include <string>

#include "check.h"

__global__ void timed() {}
__global__ void other() {}

int main(int argc, char** argv) {
  constexpr size_t kBytes = 8 << 20;
  char *host, *device;
  hipStream_t stream;
  hipEvent_t start, end;
  OK(hipHostMalloc(&host, kBytes));
  OK(hipMalloc(&device, kBytes));
  OK(hipStreamCreate(&stream));
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&end));
  const auto print = [&](const char* name, uint64_t before) {
    float ms;
    OK(hipEventSynchronize(end));
    OK(hipEventElapsedTime(&ms, start, end));
    printf("%s %.0f\n", name, ms * 1e6);
    printf("%s-on-host %lu\n", name, now_ns() - before);
  };
  const auto between_events = [&](const char* name, auto work) {
    const uint64_t before = now_ns();
    OK(hipEventRecord(start, stream));
    work();
    OK(hipEventRecord(end, stream));
    print(name, before);
  };
  // Enough rounds for HIP to reuse a copy's signal for a kernel, and the other way round.
  for (int round = 0; round < 12; round++) {
    const uint64_t before = now_ns();
    hipExtLaunchKernelGGL(timed, 1, 1, 0, stream, start, end, 0);
    print("attached", before);
    between_events("kernel", [&] { other<<<1, 1, 0, stream>>>(); });
    between_events("copy", [&] { OK(hipMemcpyAsync(device, host, kBytes, hipMemcpyHostToDevice, stream)); });
  }

  const std::string then = argc > 1 ? argv[1] : "";
  if (then == "capture") OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  for (int count = 0; !then.empty() && count < 10; count++) {
    other<<<1, 1, 0, stream>>>();
    OK(hipMemcpyAsync(device, host, 1 << 20, hipMemcpyHostToDevice, stream));
  }
  hipGraph_t graph;
  if (then == "capture") OK(hipStreamEndCapture(stream, &graph));
  if (then == "reset") {
    OK(hipDeviceReset());
    other<<<1, 1>>>();
    OK(hipDeviceSynchronize());
  }
}
