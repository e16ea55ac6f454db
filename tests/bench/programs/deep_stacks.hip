// For deep_stacks.py: repeats a step under 40 native frames, which it reaches by 64 paths in random order.
#include <hip/hip_runtime.h>

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "../../apps/check.h"
#include "stopwatch.h"

namespace {

constexpr int kFrames = 40, kForks = 6;
constexpr long kBatch = 200;

__global__ void empty() {}

using Step = void (*)();

// Each depth is a function of its own, with its own frame size.
template <int kDepth>
[[gnu::noinline]] void descend(uint32_t path, Step step) {
  char room[8 + kDepth % 5 * 16];
  if constexpr (kDepth == 1) {
    step();
  } else if (kDepth <= kForks + 1 && path >> kDepth & 1) {
    // Keeps the compiler from making one call of the two.
    asm volatile("nop");
    descend<kDepth - 1>(path, step);
    asm volatile("nop");
  } else {
    descend<kDepth - 1>(path, step);
  }
  asm volatile("" ::"r"(room) : "memory");
}

Step step_named(const std::string& name) {
  if (name == "launch") return [] { empty<<<1, 1>>>(); };
  // The quickest call that takes a stack.
  if (name == "free") return [] { OK(hipFree(nullptr)); };
  return [] {
    void* frames[256];
    EXPECT(unw_backtrace(frames, std::size(frames)) > kFrames);
    OK(hipFree(nullptr));
  };
}

}  // namespace

// Prints the calling thread's times for a step of the median batch.
extern "C" void run(const char* name, long count) {
  const Step step = step_named(name);
  std::mt19937 random(1);
  std::vector<Times> batches;
  for (long done = 0; done < count; done += kBatch) {
    const Stopwatch watch(CLOCK_THREAD_CPUTIME_ID);
    for (long i = 0; i < kBatch; i++) descend<kFrames>(random(), step);
    batches.push_back(watch.per(kBatch));
    OK(hipDeviceSynchronize());
  }
  std::sort(batches.begin(), batches.end(), [](const Times& a, const Times& b) { return a.wall < b.wall; });
  batches[batches.size() / 2].print();
}
