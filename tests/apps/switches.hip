// Does what its arguments say, in order. A number launches a kernel with a grid of that size.
#include <dlfcn.h>
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>
#include <sys/wait.h>

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

__global__ void forward() {}
__global__ void backward() {}

hipStream_t stream;

void launch(int number) { forward<<<number, 1, 0, stream>>>(); }

// The older roctx lacks these, so they are the tracer's.
void call(const char* name) { reinterpret_cast<int (*)(uint64_t)>(dlsym(RTLD_DEFAULT, name))(0); }

// Each toggle waits for a launch, so that the switches fall among the launches however threads are scheduled.
void toggle_among_launches(int toggles) {
  std::atomic<int> launches{0};
  std::atomic<bool> done{false};
  std::vector<std::thread> threads;
  for (int grid = 1; grid <= 4; grid++) {
    threads.emplace_back([&, grid] {
      hipStream_t own;
      OK(hipStreamCreate(&own));
      for (int count = 1; !done; count++, launches++) {
        roctxRangePush("launch");
        forward<<<grid, 1, 0, own>>>();
        roctxRangePop();
        if (count % 16 == 0) OK(hipStreamSynchronize(own));
        usleep(50);
      }
    });
  }
  for (int toggle = 0; toggle < toggles; toggle++) {
    for (const int before = launches; launches == before;) usleep(10);
    call(toggle % 2 ? "roctxProfilerResume" : "roctxProfilerPause");
  }
  done = true;
  for (std::thread& thread : threads) thread.join();
}

// Prints the times around each launch. They are at least 2 ms apart.
void launch_paced(int count) {
  for (int number = 1; number <= count; number++) {
    const uint64_t before = now_ns();
    launch(number);
    printf("%lu %lu\n", before, now_ns());
    usleep(2000);
  }
}

int main(int argc, char** argv) {
  constexpr size_t kBytes = 4 << 20;
  void *device = nullptr, *host;
  OK(hipStreamCreate(&stream));
  OK(hipHostMalloc(&host, kBytes));
  std::vector<roctx_range_id_t> started;
  for (char** word = argv + 1; word < argv + argc; word++) {
    const std::string verb = *word;
    if (isdigit(verb[0])) launch(std::stoi(verb));
    if (verb == "backward") backward<<<atoi(*++word), 1, 0, stream>>>();
    if (verb == "thread") std::thread(launch, atoi(*++word)).join();
    if (verb == "push") roctxRangePush(*++word);
    if (verb == "pop") roctxRangePop();
    if (verb == "start") started.push_back(roctxRangeStart(*++word));
    if (verb == "stop") std::thread(roctxRangeStop, started.at(atoi(*++word))).join();
    if (verb == "pause") call("roctxProfilerPause");
    if (verb == "resume") call("roctxProfilerResume");
    if (verb.rfind("roctracer_", 0) == 0) call(*word);
    if (verb == "allocate") OK(hipMalloc(&device, kBytes));
    if (verb == "upload") OK(hipMemcpyAsync(device, host, kBytes, hipMemcpyHostToDevice, stream));
    if (verb == "download") OK(hipMemcpyAsync(host, device, kBytes, hipMemcpyDeviceToHost, stream));
    if (verb == "wait") OK(hipStreamSynchronize(stream));
    if (verb == "free") OK(hipFree(device));
    if (verb == "toggle") toggle_among_launches(atoi(*++word));
    if (verb == "paced") launch_paced(atoi(*++word));
    if (verb == "fork" && fork() == 0) {
      roctxMark("in the child");
      roctxRangePop();
      roctxRangePush(word[1]);
      roctxRangePop();
      roctxMark("in the child");
      _exit(0);
    }
    if (verb == "fork") wait(nullptr), word++;
  }
  OK(hipDeviceSynchronize());
}
