// steps COUNT CASE...: makes COUNT steps of each case, and prints what one took. A case is a workload, or
// WORKLOAD:BACKLOG to have something wait meanwhile, and *COUNT behind it gives it a count of its own. Under
// callgrind, each case gets a dump of its own.
#include <hip/hip_runtime.h>
#include <pthread.h>
#include <roctracer/roctx.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <valgrind/callgrind.h>

#include <cstring>
#include <functional>
#include <future>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "../../apps/check.h"
#include "stopwatch.h"

namespace {

constexpr size_t kBytes = 64 << 10;  // HIP may copy less with a kernel
constexpr int kLaunchesPerWait = 250;

__global__ void empty() {}

hipStream_t stream;
hipEvent_t event;
void *host, *device;
sem_t all_counted;

const std::map<std::string, void (*)(int step)> kWorkloads = {
    {"device",
     [](int) {
       int id;
       OK(hipGetDevice(&id));
     }},
    // HIP returns from a copy of no rows without any GPU work.
    {"copy", [](int) { OK(hipMemcpy2DAsync(host, 64, device, 64, 0, 0, hipMemcpyDeviceToHost, stream)); }},
    {"range",
     [](int) {
       roctxRangePushA("attention.forward");
       roctxRangePop();
     }},
    {"launch",
     [](int step) {
       OK(hipLaunchKernel(reinterpret_cast<void*>(empty), 1, 1, nullptr, 0, stream));
       if ((step + 1) % kLaunchesPerWait == 0) OK(hipStreamSynchronize(stream));
     }},
    {"round",
     [](int) {
       OK(hipLaunchKernel(reinterpret_cast<void*>(empty), 1, 1, nullptr, 0, stream));
       OK(hipMemcpyAsync(host, device, kBytes, hipMemcpyDeviceToHost, stream));
       OK(hipStreamSynchronize(stream));
     }},
    {"event", [](int) { OK(hipEventRecord(event, stream)); }},
};

using Body = const std::function<void()>&;

// Runs `body` while `count` streams each wait with the work of `queue`.
void with_held_streams(int count, void (*queue)(hipStream_t), Body body) {
  uint64_t* gate;
  OK(hipExtMallocWithFlags(reinterpret_cast<void**>(&gate), sizeof *gate, hipMallocSignalMemory));
  __atomic_store_n(gate, 0, __ATOMIC_RELEASE);
  std::vector<hipStream_t> streams(count);
  for (hipStream_t& held : streams) {
    OK(hipStreamCreateWithFlags(&held, hipStreamNonBlocking));
    OK(hipStreamWaitValue64(held, gate, 1, hipStreamWaitValueEq));
    queue(held);
  }
  body();
  for (hipStream_t held : streams) EXPECT(hipStreamQuery(held) == hipErrorNotReady);
  __atomic_store_n(gate, 1, __ATOMIC_RELEASE);
  for (hipStream_t held : streams) {
    OK(hipStreamSynchronize(held));
    OK(hipStreamDestroy(held));
  }
  OK(hipFree(gate));
}

template <int kCount>
void queue_kernels(hipStream_t on) {
  for (int kernel = 0; kernel < kCount; kernel++) empty<<<1, 1, 0, on>>>();
}

// The other way than a round's, since HIP 6 has one engine for each direction.
void queue_copies(hipStream_t on) {
  for (int copy = 0; copy < 3000; copy++) OK(hipMemcpyAsync(device, host, kBytes, hipMemcpyHostToDevice, on));
}

void with_streams(Body body) {
  std::vector<hipStream_t> streams(320);
  for (hipStream_t& idle : streams) OK(hipStreamCreate(&idle));
  body();
  for (hipStream_t idle : streams) OK(hipStreamDestroy(idle));
}

void with_threads(Body body) {
  std::promise<void> ending;
  const std::shared_future<void> ended = ending.get_future();
  std::vector<std::thread> threads;
  while (threads.size() < 200) {
    std::promise<void> traced;
    threads.emplace_back([&traced, ended] {
      kWorkloads.at("device")(0);
      traced.set_value();
      ended.wait();
    });
    traced.get_future().wait();
  }
  body();
  ending.set_value();
  for (std::thread& thread : threads) thread.join();
}

void with_allocations(Body body) {
  std::vector<void*> allocations(10'000);
  for (void*& memory : allocations) OK(hipMalloc(&memory, 4096));
  body();
  for (void* memory : allocations) OK(hipFree(memory));
}

void with_ranges(Body body) {
  std::vector<roctx_range_id_t> ranges(1000);
  for (roctx_range_id_t& id : ranges) {
    roctxRangePushA("pushed");
    id = roctxRangeStartA("started");
  }
  body();
  for (const roctx_range_id_t id : ranges) {
    roctxRangePop();
    roctxRangeStop(id);
  }
}

// Each is some ten times what a large program has.
const std::map<std::string, void (*)(Body)> kBacklogs = {
    {"", [](Body body) { body(); }},
    {"copies", [](Body body) { with_held_streams(1, queue_copies, body); }},
    {"kernels", [](Body body) { with_held_streams(1, queue_kernels<3000>, body); }},
    {"queues", [](Body body) { with_held_streams(40, queue_kernels<1>, body); }},
    {"streams", with_streams},
    {"threads", with_threads},
    {"allocations", with_allocations},
    {"ranges", with_ranges},
};

struct Case {
  std::string workload, backlog;
  int count;
};

Case parse_case(const std::string& word, int count) {
  const size_t star = word.find('*');
  const std::string name = word.substr(0, star);
  const size_t colon = name.find(':');
  return {name.substr(0, colon), colon == name.npos ? "" : name.substr(colon + 1),
          star == word.npos ? count : std::stoi(word.substr(star + 1))};
}

void measure(const Case& it) {
  const auto workload = kWorkloads.at(it.workload);
  const auto steps = [&] {
    for (int step = 0; step < it.count; step++) workload(step);
  };
  steps();
  CALLGRIND_START_INSTRUMENTATION;
  const Stopwatch stopwatch(CLOCK_THREAD_CPUTIME_ID);
  steps();
  const Times times = stopwatch.per(it.count);
  CALLGRIND_DUMP_STATS;
  CALLGRIND_STOP_INSTRUMENTATION;
  times.print();
  OK(hipStreamSynchronize(stream));
}

}  // namespace

// The tracer's own thread wakes by the clock, so its share would vary with the host. Under callgrind it stops
// here, where it names itself, and the program's waits do all of its work.
extern "C" int pthread_setname_np(pthread_t thread, const char* name) noexcept {
  if (RUNNING_ON_VALGRIND && strcmp(name, "rocprof-ts") == 0) sem_wait(&all_counted);
  return thread == pthread_self() ? prctl(PR_SET_NAME, name) : 0;
}

int main(int argc, char** argv) {
  // A queue for each stream that is held, and a packet that holds it: the virtual GPU runs no kernel.
  setenv("GPU_MAX_HW_QUEUES", "48", 1);
  setenv("GPU_STREAMOPS_CP_WAIT", "1", 1);
  sem_init(&all_counted, 0, 0);
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  OK(hipEventCreate(&event));
  OK(hipHostMalloc(&host, kBytes));
  OK(hipMalloc(&device, kBytes));
  std::vector<Case> cases;
  for (int word = 2; word < argc; word++) cases.push_back(parse_case(argv[word], atoi(argv[1])));
  // Neighbours share their backlog. HIP frees a stream's queue late, so a second 40 could hold up our own.
  for (auto next = cases.begin(); next != cases.end();) {
    const std::string backlog = next->backlog;
    kBacklogs.at(backlog)([&] {
      while (next != cases.end() && next->backlog == backlog) measure(*next++);
    });
  }
  sem_post(&all_counted);
}
