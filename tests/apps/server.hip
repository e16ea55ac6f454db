// Serves requests from its standard input, and prints "served N" after each line.
//   marks COUNT     numbered marks, from three threads
//   names COUNT     marks that each have a text of their own
//   ranges COUNT    ranges with a serial number, around a call that has the same text as its argument
//   hold 0          pushes a range, starts one, and pops a third around a kernel that has to wait
//   release 0       lets that kernel run, launches another, and ends the two ranges
//   kernels COUNT   launches, and waits for them
//   forever COUNT   kernels and marks until it is killed
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>

#include <future>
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

// The threads take turns, so the texts count round and round in the order of time. Each makes a third,
// however they are scheduled, so what a ring has to hold is known.
static void mark_in_turns(int count) {
  static int next;
  std::mutex mutex;
  std::vector<std::thread> threads;
  for (int made = 0; made < 3; made++) {
    threads.emplace_back([&, made] {
      for (int left = (count + made) / 3; left > 0; std::this_thread::yield()) {
        const std::lock_guard<std::mutex> lock(mutex);
        for (int turn = 0; turn < 50 && left > 0; turn++, left--)
          roctxMarkA(std::to_string(next++ % 997).c_str());
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

static void serial_ranges(int count) {
  static int serial;
  for (int made = 0; made < count; made++) {
    const std::string text = "serial " + std::to_string(serial++);
    hipFunction_t none;
    roctxRangePushA(text.c_str());
    if (hipModuleGetFunction(&none, nullptr, text.c_str()) == hipSuccess) abort();
    roctxRangePop();
  }
}

static std::promise<void> released;

static roctx_range_id_t hold() {
  hipStream_t stream;
  const auto wait = [](hipStream_t, hipError_t, void*) { released.get_future().wait(); };
  if (hipStreamCreateWithFlags(&stream, hipStreamNonBlocking) != hipSuccess) abort();
  if (hipStreamAddCallback(stream, wait, nullptr, 0) != hipSuccess) abort();
  roctxRangePushA("pushed long ago");
  roctxRangePushA("popped long ago");
  serve<<<1, 1, 0, stream>>>();
  roctxRangePop();
  return roctxRangeStartA("started long ago");
}

static void release(roctx_range_id_t started) {
  released.set_value();
  if (hipDeviceSynchronize() != hipSuccess) abort();
  launch(1);
  std::thread(roctxRangeStop, started).join();
  roctxRangePop();
}

int main() {
  roctx_range_id_t started = 0;
  launch(1);
  roctxRangePushA("serving");
  std::cout << "served 0" << std::endl;
  std::string request;
  for (int count, served = 1; std::cin >> request >> count; served++) {
    if (request == "marks") mark_in_turns(count);
    if (request == "ranges") serial_ranges(count);
    if (request == "hold") started = hold();
    if (request == "release") release(started);
    if (request == "kernels") launch(count);
    for (int at = 0; request == "names" && at < count; at++)
      roctxMarkA(("request " + std::to_string(at)).c_str());
    std::cout << "served " << served << std::endl;
    while (request == "forever") launch(count), mark_in_turns(100 * count);
  }
  roctxRangePop();
}
