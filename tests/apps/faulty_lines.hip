// faulty_lines RULE: a program with one fault, on the line that ends with the rule's name. An innocent line
// makes the same call earlier, and where it can more often.
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>

#include <map>
#include <string>
#include <vector>

#include "check.h"

__global__ void step(int*) {}

// A stand-in that the report takes for RCCL's kernel, by its name.
__global__ void ncclDevKernel_Generic() {}

__global__ void spill(int* out, int index) {
  volatile int words[64];
  words[index] = index;
  *out = words[index / 2];
}

// Unlike a function, it leaves each launch on the line that uses it.
#define LAUNCH(kernel, count, ...) \
  for (int launched = 0; launched < (count); launched++) kernel<<<1, 1, 0, stream>>>(__VA_ARGS__)

namespace {

constexpr size_t kLarge = 4 << 20;
constexpr hipMemcpyKind kUp = hipMemcpyHostToDevice;
hipStream_t stream;
char *device, *pinned;

void rest_in(const char* range) {
  roctxRangePushA(range);
  usleep(150'000);
  roctxRangePop();
}

void gpu_idle() {
  for (int batch = 0; batch < 5; batch++) {
    LAUNCH(step, 3, nullptr);
    OK(hipStreamSynchronize(stream));
    rest_in("load batch");
    LAUNCH(step, 1, nullptr);  // gpu-idle
  }
}

void slow_step(bool computes) {
  for (int number = 1; number <= 12; number++) {
    roctxRangePushA(("step " + std::to_string(number)).c_str());
    LAUNCH(step, 6, nullptr);
    OK(hipStreamSynchronize(stream));
    if (number == 8 && !computes) rest_in("checkpoint");
    LAUNCH(step, 1, nullptr);                                // slow-step
    LAUNCH(step, number == 8 && computes ? 5 : 0, nullptr);  // slow-step computing
    OK(hipStreamSynchronize(stream));
    roctxRangePop();
  }
}

void exposed_communication() {
  for (int round = 1; round <= 40; round++) {
    LAUNCH(step, 2, nullptr);
    LAUNCH(ncclDevKernel_Generic, round % 10 == 1);
    LAUNCH(ncclDevKernel_Generic, 1);  // exposed-communication
  }
}

void launch_bound() {
  LAUNCH(step, 100, nullptr);
  LAUNCH(step, 1000, nullptr);  // launch-bound
}

void blocking_copy() {
  for (int done = 0; done < 40; done++) {
    for (int part = 0; part < 2; part++) OK(hipMemcpy(device, pinned, kLarge / 32, kUp));
    OK(hipMemcpy(device, pinned, kLarge, kUp));  // blocking-copy
    LAUNCH(step, 1, nullptr);
  }
}

void pageable_copy() {
  std::vector<char> pageable(8 * kLarge, 1);
  for (int done = 0; done < 5; done++) {
    for (int part = 0; part < 2; part++) OK(hipMemcpyAsync(device, pinned, 8 * kLarge, kUp, stream));
    OK(hipMemcpyAsync(device, pageable.data(), 8 * kLarge, kUp, stream));  // pageable-copy
  }
}

void small_copies() {
  LAUNCH(step, 1, nullptr);
  OK(hipMemcpy(device, pinned, 8 * kLarge, kUp));
  for (int done = 0; done < 400; done++) OK(hipMemcpy(device, pinned, 1024, kUp));  // small-copies
  LAUNCH(step, 1, nullptr);
}

// The second wait finds the GPU idle.
void excess_sync() {
  for (int done = 0; done < 500; done++) OK(hipStreamSynchronize(stream));
  for (int done = 0; done < 400; done++) {
    LAUNCH(step, 1, nullptr);
    OK(hipStreamSynchronize(stream));  // excess-sync
    OK(hipStreamSynchronize(stream));
  }
}

void alloc_in_loop() {
  std::vector<void*> kept(150);
  for (void*& buffer : kept) OK(hipMalloc(&buffer, 4096));
  for (int done = 0; done < 100; done++) {
    void* buffer;
    OK(hipMalloc(&buffer, kLarge));  // alloc-in-loop
    LAUNCH(step, 1, nullptr);
    OK(hipFree(buffer));
  }
  for (void* buffer : kept) OK(hipFree(buffer));
}

void memory_leak() {
  void* buffer;
  for (int done = 0; done < 3; done++) {
    OK(hipMalloc(&buffer, 4 * kLarge));
    OK(hipFree(buffer));
    OK(hipMalloc(&buffer, 4096));
  }
  OK(hipMalloc(&buffer, kLarge));  // memory-leak
}

// A wrapper often has its kernel's name.
struct Host {
  static void spill() {
    LAUNCH(::spill, 20, nullptr, 1);  // scratch-use
  }
};

void scratch_use() {
  LAUNCH(step, 40, nullptr);
  Host::spill();
}

void api_errors() {
  for (int done = 0; done < 9; done++) (void)hipSetDevice(0);
  for (int done = 0; done < 3; done++) (void)hipSetDevice(99), (void)hipGetLastError();  // api-errors
}

void failed_launch() {
  step<<<1, 4096, 0, stream>>>(nullptr);  // api-errors launching
  (void)hipGetLastError();
}

void rank_imbalance() {
  LAUNCH(step, 30, nullptr);
  LAUNCH(step, atoi(getenv("RANK")) == 1 ? 25 : 1, nullptr);  // rank-imbalance
}

}  // namespace

int main(int, char** arguments) {
  const std::map<std::string, void (*)()> programs = {{"gpu-idle", gpu_idle},
                                                      {"slow-step", [] { slow_step(false); }},
                                                      {"slow-step computing", [] { slow_step(true); }},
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
                                                      {"api-errors launching", failed_launch},
                                                      {"rank-imbalance", rank_imbalance}};
  OK(hipMalloc(&device, 8 * kLarge));
  OK(hipHostMalloc(&pinned, 8 * kLarge));
  OK(hipStreamCreate(&stream));
  programs.at(arguments[1])();
  OK(hipStreamSynchronize(stream));
  OK(hipFree(device));
  OK(hipHostFree(pinned));
}
