// loop WORKLOAD THREADS CALLS BATCHES: makes one call over and over on each thread, and prints what one
// took. Unless BATCHES is 0, it times the fastest of so many, and then resumes tracing for one call more.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <pthread.h>
#include <roctracer/roctx.h>
#include <x86intrin.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

#include "stopwatch.h"

#ifdef WITH_LTTNG
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints.h"
#define TRACEPOINT(...) lttng_ust_tracepoint(bench, __VA_ARGS__)
#else
#define TRACEPOINT(...)
#endif

namespace {

void check(hipError_t result) {
  if (result == hipSuccess) return;
  fprintf(stderr, "loop: %s\n", hipGetErrorName(result));
  exit(1);
}

void read_counter_twice() {
  asm volatile("" : : "r"(__rdtsc()));
  asm volatile("" : : "r"(__rdtsc()));
}

// Of the two pairs of tracepoints, a session enables one.
void get_device() {
  int device;
  TRACEPOINT(bare_entry);
  TRACEPOINT(device_entry, &device);
  const hipError_t result = hipGetDevice(&device);
  TRACEPOINT(bare_exit, result);
  TRACEPOINT(device_exit, result, device);
  check(result);
}

// HIP returns from a copy of no rows without any GPU work.
void copy_nothing() {
  static char from[64], to[64];
  TRACEPOINT(bare_entry);
  TRACEPOINT(copy_entry, to, 64, from, 64, 0, 0, hipMemcpyHostToHost, nullptr);
  const hipError_t result = hipMemcpy2DAsync(to, 64, from, 64, 0, 0, hipMemcpyHostToHost, nullptr);
  TRACEPOINT(bare_exit, result);
  check(result);
}

void push_and_pop() {
  const char* message = "attention.forward";
  TRACEPOINT(push, message);
  roctxRangePushA(message);
  roctxRangePop();
  TRACEPOINT(pop);
}

template <void (*call)()>
Times repeat(long calls) {
  const Stopwatch stopwatch(CLOCK_THREAD_CPUTIME_ID);
  for (long i = 0; i < calls; i++) call();
  return stopwatch.per(calls);
}

template <void (*call)()>
Times fastest_batch(long calls, long batches) {
  Times best{INFINITY, INFINITY};
  for (long batch = 0; batch < batches; batch++) {
    const Times times = repeat<call>(calls / batches);
    best = {std::min(best.cpu, times.cpu), std::min(best.wall, times.wall)};
  }
  // The older roctx lacks it, so it is there only under the tracer.
  if (void* resume = dlsym(RTLD_DEFAULT, "roctxProfilerResume"))
    reinterpret_cast<int (*)(uint64_t)>(resume)(0);
  call();
  return best;
}

template <void (*call)()>
Times measure(int thread_count, long calls, long batches) {
  pthread_barrier_t ready;
  pthread_barrier_init(&ready, nullptr, thread_count);
  std::vector<Times> times(thread_count);
  std::vector<std::thread> threads;
  for (Times& own : times) {
    threads.emplace_back([&] {
      call();  // the first starts the runtime
      pthread_barrier_wait(&ready);
      own = batches ? fastest_batch<call>(calls, batches) : repeat<call>(calls - 1);
    });
  }
  for (std::thread& thread : threads) thread.join();
  Times mean{};
  for (const Times& own : times)
    mean = {mean.cpu + own.cpu / thread_count, mean.wall + own.wall / thread_count};
  return mean;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  const std::string workload = argv[1];
  const auto run = workload == "rdtsc"    ? measure<read_counter_twice>
                   : workload == "device" ? measure<get_device>
                   : workload == "copy"   ? measure<copy_nothing>
                   : workload == "range"  ? measure<push_and_pop>
                                          : nullptr;
  if (!run) return 2;
  check(hipInit(0));
  run(atoi(argv[2]), atol(argv[3]), atol(argv[4])).print();
}
