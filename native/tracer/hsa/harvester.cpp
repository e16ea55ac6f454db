#include "tracer/hsa/harvester.h"

#include <pthread.h>
#include <signal.h>

#include "protocol/futex.h"
#include "tracer/core/mutex.h"
#include "tracer/core/session.h"
#include "tracer/core/thread.h"
#include "tracer/hsa/copies.h"
#include "tracer/hsa/producers.h"
#include "tracer/hsa/queues.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa::harvester {
namespace {

// A launch never wakes the thread, as that would be a system call.
constexpr uint64_t kBusySleepNs = 500'000, kIdleSleepNs = 16'000'000;
// How long an exit waits for work that the program did not wait for.
constexpr uint64_t kLastWaitNs = 250'000'000;

struct Timer {
  Mutex mutex;
  std::atomic<bool> running{false}, idle{false};
  std::atomic<uint32_t> bell{0};
  pthread_t thread;
};

// Returns whether any work is still to come.
bool harvest_all(bool thorough) {
  const bool holding = producers::flush();
  const bool copying = copies::harvest();
  return queues::harvest(thorough) || copying || holding;
}

void* run(void*) {
  Thread::current();  // claims a ring now, and not in the middle of a harvest that others wait for
  pthread_setname_np(pthread_self(), "rocprof-ts");
  Timer& timer = per_process<Timer>();
  uint64_t sleep_ns = kBusySleepNs;
  for (uint32_t bell = timer.bell; timer.running; bell = timer.bell) {
    timer.idle = true;  // before the look, so that no call of hurry() falls between the two
    const bool busy = harvest_all(false);
    if (busy) timer.idle = false;
    sleep_ns = busy ? kBusySleepNs : std::min(2 * sleep_ns, kIdleSleepNs);
    sleep_until_rung(timer.bell, bell, sleep_ns);
  }
  return nullptr;
}

// HIP gets here a dozen times for one wait, mostly with nothing pending.
HOT_PATH void after_wait() {
  copies::harvest_borrowed();
  queues::harvest();
}

template <Operation kOperation, class Result, class... Parameters>
Result wait(Parameters... arguments) {
  const Result result = call<Result>(kOperation, arguments...);
  after_wait();
  return result;
}

// A program may also poll. A completion signal ends at 0.
template <Operation kOperation>
int64_t load(Handle signal) {
  const auto value = call<int64_t>(kOperation, signal);
  if (value <= 0) after_wait();
  return value;
}

template <class Result, class... Parameters>
struct Waits {
  template <Operation... kOperations>
  static void hook() {
    (intercept(kOperations, wait<kOperations, Result, Parameters...>), ...);
  }
};

}  // namespace

void hook_waits() {
  Waits<int64_t, Handle, uint32_t, int64_t, uint64_t, uint32_t>::hook<op::hsa_signal_wait_relaxed,
                                                                      op::hsa_signal_wait_scacquire>();
  Waits<Status, Handle, void*, void*, uint32_t, void*,
        void*>::hook<op::hsa_signal_group_wait_any_relaxed, op::hsa_signal_group_wait_any_scacquire>();
  Waits<uint32_t, uint32_t, void*, void*, void*, uint64_t, uint32_t,
        void*>::hook<op::hsa_amd_signal_wait_any, op::hsa_amd_signal_wait_all>();
  intercept(op::hsa_signal_load_relaxed, load<op::hsa_signal_load_relaxed>);
  intercept(op::hsa_signal_load_scacquire, load<op::hsa_signal_load_scacquire>);
}

void start() {
  Timer& timer = per_process<Timer>();
  if (timer.running) return;
  const std::lock_guard lock(timer.mutex);
  if (timer.running.exchange(true)) return;
  // The program's signals are not for this thread.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  timer.running = pthread_create(&timer.thread, nullptr, run, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void hurry() {
  Timer& timer = per_process<Timer>();
  if (timer.idle.exchange(false)) ring_bell(timer.bell);
}

void drain() {
  Timer& timer = per_process<Timer>();
  uint64_t deadline = boottime_ns() + (timer.running ? kLastWaitNs : 0);
  while (harvest_all(true) && boottime_ns() < deadline) {
    const uint64_t latest_waking = boottime_ns() + kIdleSleepNs;
    sleep_until_rung(timer.bell, timer.bell, kBusySleepNs);
    // Time for which the process was suspended, or got no core, is no part of the wait.
    deadline += std::max(boottime_ns(), latest_waking) - latest_waking;
  }
}

void stop() {
  drain();
  Timer& timer = per_process<Timer>();
  const std::lock_guard lock(timer.mutex);
  if (!timer.running.exchange(false)) return;
  ring_bell(timer.bell);
  pthread_join(timer.thread, nullptr);
}

}  // namespace rocprof_ts::hsa::harvester
