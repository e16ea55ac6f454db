// Serves requests from its standard input, and prints "served N" after each line.
//   marks COUNT     numbered marks, from three threads
//   names COUNT     marks that each have a text of their own
//   kernels COUNT   launches, and waits for them
//   forever COUNT   kernels and marks until it is killed
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>

#include <atomic>
#include <iostream>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

__global__ void serve() {}

static void launch(int count) {
  for (int done = 0; done < count; done++) serve<<<1, 1>>>();
  if (hipDeviceSynchronize() != hipSuccess) abort();
}

// The threads take turns, so the texts count round and round in the order of time.
static void mark_in_turns(int count) {
  static std::atomic<int> next;
  const int end = next + count;
  std::mutex mutex;
  std::vector<std::thread> threads;
  for (int made = 0; made < 3; made++) {
    threads.emplace_back([&] {
      for (;; std::this_thread::yield()) {
        const std::lock_guard<std::mutex> lock(mutex);
        for (int turn = 0; turn < 50; turn++) {
          if (next == end) return;
          roctxMarkA(std::to_string(next++ % 997).c_str());
        }
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

int main() {
  launch(1);
  roctxRangePushA("serving");
  std::cout << "served 0" << std::endl;
  std::string request;
  for (int count, served = 1; std::cin >> request >> count; served++) {
    if (request == "marks") mark_in_turns(count);
    if (request == "kernels") launch(count);
    for (int at = 0; request == "names" && at < count; at++)
      roctxMarkA(("request " + std::to_string(at)).c_str());
    std::cout << "served " << served << std::endl;
    while (request == "forever") launch(count), mark_in_turns(100 * count);
  }
  roctxRangePop();
}
