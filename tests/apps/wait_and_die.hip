// Queues a copy and kernels, waits for them with the call that the argument names, and is killed at once.
#include <signal.h>

#include <functional>
#include <map>

#include "launches.h"

constexpr size_t kBytes = 1 << 20;

int main(int, char** argv) {
  void *host, *device;
  hipStream_t stream, other;
  hipEvent_t event;
  OK(hipHostMalloc(&host, kBytes));
  OK(hipMalloc(&device, kBytes));
  OK(hipStreamCreate(&stream));
  OK(hipStreamCreate(&other));
  OK(hipEventCreate(&event));
  const auto poll = [](auto query, auto subject) {
    while (query(subject) == hipErrorNotReady) usleep(10);
    return query(subject);
  };
  const std::map<std::string, std::function<hipError_t()>> waits = {
      {"hipDeviceSynchronize", hipDeviceSynchronize},
      {"hipStreamSynchronize", [&] { return hipStreamSynchronize(stream); }},
      {"hipEventSynchronize", [&] { return hipEventSynchronize(event); }},
      {"hipStreamQuery", [&] { return poll(hipStreamQuery, stream); }},
      {"hipEventQuery", [&] { return poll(hipEventQuery, event); }},
      {"hipStreamWaitEvent",
       [&] {
         OK(hipStreamWaitEvent(other, event, 0));
         return hipStreamSynchronize(other);
       }},
      {"hipMemcpy", [&] { return hipMemcpy(host, device, kBytes, hipMemcpyDeviceToHost); }},
      {"hipFree", [&] { return hipFree(device); }},
  };
  setvbuf(stdout, nullptr, _IOLBF, 0);
  OK(hipMemcpyAsync(device, host, kBytes, hipMemcpyHostToDevice, stream));
  for (int round = 0; round < 50; round++) launch(stream, "only");
  OK(hipEventRecord(event, stream));
  OK(waits.at(argv[1])());
  raise(SIGKILL);
}
