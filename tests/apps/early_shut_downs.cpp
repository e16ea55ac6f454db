// Starts HSA several times through uncounted_init.cpp, and shuts those down while it launches kernels.
#include <dlfcn.h>

#include <atomic>
#include <thread>

#include "hsa_program.h"

constexpr int kStarts = 8, kRounds = 200, kKernels = 20;

int main() {
  const HsaProgram program;
  void* tool = dlopen(getenv("HSA_TOOLS_LIB"), RTLD_LAZY);
  const auto init = *static_cast<hsa_status_t (**)()>(dlsym(tool, "uncounted_init"));
  for (int count = 0; count < kStarts; count++) OK(init());
  hsa_queue_t* queue = program.new_queue();
  std::atomic<int> round{0};
  std::thread stopper([&] {
    for (int count = 1; count <= kStarts; count++) {
      while (round < count * kRounds / (2 * kStarts)) std::this_thread::yield();
      OK(hsa_shut_down());
    }
  });
  const hsa_signal_t done = new_signal();
  for (; round < kRounds; round++) {
    hsa_signal_store_relaxed(done, kKernels);
    for (int count = 0; count < kKernels; count++) program.launch(queue, done);
    await(done);
  }
  stopper.join();
  OK(hsa_queue_destroy(queue));
  OK(hsa_shut_down());
}
