// Threads make the first call of hsa_init together, and later shut HSA down while another launches kernels.
#include <atomic>
#include <thread>

#include "hsa_program.h"

constexpr int kStarters = 8, kRounds = 200, kKernels = 20;

int main() {
  std::vector<std::thread> threads;
  for (int count = 0; count < kStarters; count++) threads.emplace_back([] { OK(hsa_init()); });
  for (std::thread& thread : threads) thread.join();
  const HsaProgram program;
  hsa_queue_t* queue = program.new_queue();
  std::atomic<int> round{0};
  std::thread stopper([&] {
    for (int count = 1; count <= kStarters; count++) {
      while (round < count * kRounds / (2 * kStarters)) std::this_thread::yield();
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
