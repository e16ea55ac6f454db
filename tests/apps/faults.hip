// faults RULE faulty|repaired: a program with the fault that one of the report's rules looks for, or its
// twin.
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>

#include <map>
#include <string>
#include <vector>

#include "check.h"

__global__ void step(int*) {}

// A stand-in that the report takes for RCCL's kernel, by its name.
__global__ void ncclDevKernel_Generic() {}

template <int kWords>
__global__ void spill(int* out, int index) {
  volatile int words[kWords];
  words[index] = index;
  *out = words[index / 2];
}

namespace {

constexpr size_t kLarge = 4 << 20;
hipStream_t stream;
char *device, *pinned;

void launch(int count = 1) {
  for (int done = 0; done < count; done++) step<<<1, 1, 0, stream>>>(nullptr);
}

void wait() { OK(hipStreamSynchronize(stream)); }

void gpu_idle(bool faulty) {
  for (int batch = 0; batch < 5; batch++) {
    launch(4);
    if (faulty) wait();
    roctxRangePushA("load batch");
    usleep(150'000);
    roctxRangePop();
  }
}

void slow_step(bool faulty) {
  for (int number = 1; number <= 12; number++) {
    roctxRangePushA(("step " + std::to_string(number)).c_str());
    launch(4);
    wait();
    if (faulty && number == 8) {
      roctxRangePushA("checkpoint");
      usleep(200'000);
      roctxRangePop();
    }
    roctxRangePop();
  }
}

// The twin sums up ten rounds before it communicates.
void exposed_communication(bool faulty) {
  for (int round = 1; round <= 40; round++) {
    launch(2);
    if (faulty || round % 10 == 0) ncclDevKernel_Generic<<<1, 1, 0, stream>>>();
  }
}

void launch_bound(bool faulty) {
  hipGraph_t graph;
  hipGraphExec_t replay;
  if (!faulty) OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  launch(1000);
  if (faulty) return;
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
  for (int done = 0; done < 2; done++) OK(hipGraphLaunch(replay, stream));
}

void blocking_copy(bool faulty) {
  for (int done = 0; done < 40; done++) {
    if (faulty) OK(hipMemcpy(device, pinned, kLarge, hipMemcpyHostToDevice));
    if (!faulty) OK(hipMemcpyAsync(device, pinned, kLarge, hipMemcpyHostToDevice, stream));
    launch();
  }
}

void pageable_copy(bool faulty) {
  std::vector<char> pageable(8 * kLarge, 1);
  for (int done = 0; done < 10; done++)
    OK(hipMemcpyAsync(device, faulty ? pageable.data() : pinned, 8 * kLarge, hipMemcpyHostToDevice, stream));
  wait();
}

void small_copies(bool faulty) {
  constexpr size_t kCount = 400, kBytes = 1024;
  launch();
  for (size_t at = 0; at < (faulty ? kCount * kBytes : 1); at += kBytes)
    OK(hipMemcpy(device + at, pinned + at, faulty ? kBytes : kCount * kBytes, hipMemcpyHostToDevice));
  launch();
}

void small_pageable_copies(bool faulty) {
  char pageable[1024] = {};
  for (int done = 0; done < 400; done++)
    OK(hipMemcpyAsync(device, faulty ? pageable : pinned, sizeof pageable, hipMemcpyHostToDevice, stream));
}

void excess_sync(bool faulty) {
  for (int done = 0; done < 400; done++) {
    launch();
    if (faulty) wait();
  }
}

void alloc_in_loop(bool faulty) {
  for (int done = 0; done < 100; done++) {
    void* buffer = device;
    if (faulty) OK(hipMalloc(&buffer, kLarge));
    step<<<1, 1, 0, stream>>>(static_cast<int*>(buffer));
    if (faulty) OK(hipFree(buffer));
  }
}

void memory_leak(bool faulty) {
  for (int done = 0; done < 3; done++) {
    void* buffer;
    OK(hipMalloc(&buffer, kLarge));
    launch();
    if (!faulty) OK(hipFree(buffer));
  }
}

void scratch_use(bool faulty) {
  for (int done = 0; done < 20; done++) faulty ? spill<64><<<1, 64, 0, stream>>>(nullptr, 1) : launch();
}

void api_errors(bool faulty) {
  launch(50);
  // Neither of these is a failure of its own.
  (void)hipStreamQuery(stream);
  for (int done = 0; done < 3; done++) (void)hipSetDevice(faulty ? 99 : 0), (void)hipGetLastError();
}

void rank_imbalance(bool faulty) { launch(faulty && atoi(getenv("RANK")) == 1 ? 60 : 20); }

}  // namespace

int main(int, char** arguments) {
  const std::map<std::string, void (*)(bool)> programs = {{"gpu-idle", gpu_idle},
                                                          {"slow-step", slow_step},
                                                          {"exposed-communication", exposed_communication},
                                                          {"launch-bound", launch_bound},
                                                          {"blocking-copy", blocking_copy},
                                                          {"pageable-copy", pageable_copy},
                                                          {"small-copies", small_copies},
                                                          {"excess-sync", excess_sync},
                                                          {"alloc-in-loop", alloc_in_loop},
                                                          {"memory-leak", memory_leak},
                                                          {"scratch-use", scratch_use},
                                                          {"api-errors", api_errors},
                                                          {"rank-imbalance", rank_imbalance},
                                                          {"small-pageable-copies", small_pageable_copies}};
  OK(hipMalloc(&device, 8 * kLarge));
  OK(hipHostMalloc(&pinned, 8 * kLarge));
  OK(hipStreamCreate(&stream));
  roctxRangePushA("work");
  programs.at(arguments[1])(std::string(arguments[2]) == "faulty");
  wait();
  roctxRangePop();
  OK(hipFree(device));
  OK(hipHostFree(pinned));
}
