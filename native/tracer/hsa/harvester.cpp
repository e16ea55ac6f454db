#include "tracer/hsa/harvester.h"

#include <pthread.h>
#include <signal.h>

#include "protocol/futex.h"
#include "tracer/core/mutex.h"
#include "tracer/core/session.h"
#include "tracer/core/thread.h"
#include "tracer/hip/outermost.h"
#include "tracer/hsa/copies/copies.h"
#include "tracer/hsa/queues/producers.h"
#include "tracer/hsa/queues/queues.h"
#include "tracer/hsa/queues/write_window.h"
#include "tracer/hsa/runtime.h"
#include "tracer/hsa/seen_ends.h"

namespace rocprof_ts::hsa::harvester {
namespace {

// A launch never wakes the thread, as that would be a system call.
constexpr uint64_t kBusySleepNs = 500'000, kIdleSleepNs = 16'000'000;
// How long an exit waits for work that the program did not wait for.
constexpr uint64_t kLastWaitNs = 250'000'000;

struct Timer {
  Mutex mutex;
  std::atomic<bool> running{false}, idle{false};
  std::atomic<bool> relieved{false};  // a wait of the program's has harvested since the last pass
  std::atomic<uint32_t> bell{0};
  pthread_t thread;
};

// Returns whether any work is still to come.
bool harvest_all(bool thorough) {
  const bool holding = producers::flush();
  const bool copying = copies::harvest(thorough);
  return queues::harvest(thorough) || copying || holding;
}

void* run(void*) {
  Thread::current();  // claims a ring now, and not in the middle of a harvest that others wait for
  pthread_setname_np(pthread_self(), "rocprof-ts");
  Timer& timer = per_process<Timer>();
  uint64_t sleep_ns = kBusySleepNs;
  for (uint32_t bell = timer.bell; timer.running; bell = timer.bell) {
    timer.idle = true;  // before the look, so that no call of hurry() falls between the two
    const bool pending = harvest_all(false);
    // A program that keeps waiting does the work itself, and each wake-up would only take a core from it.
    const bool relieved = timer.relieved.exchange(false) && !WriteWindow::any_holds();
    const bool busy = pending && !relieved;
    if (busy) timer.idle = false;
    sleep_ns = busy ? kBusySleepNs : std::min(2 * sleep_ns, kIdleSleepNs);
    sleep_until_rung(timer.bell, bell, sleep_ns);
  }
  return nullptr;
}

HOT_PATH [[gnu::noinline]] void after_wait(Handle seen) {
  copies::harvest_borrowed(seen);
  queues::harvest();
  per_process<Timer>().relieved.store(true, std::memory_order_relaxed);
}

template <Operation kOperation, class Result, class... Parameters>
Result wait_for_several(Parameters... arguments) {
  const Result result = call<Result>(kOperation, arguments...);
  after_wait(0);
  return result;
}

// HIP spins in waits that time out, and those reveal nothing.
template <Operation kOperation>
[[gnu::noinline]] int64_t wait_anew(Handle signal, uint32_t condition, int64_t bound, uint64_t timeout,
                                    uint32_t state) {
  SeenEnd end(signal);
  const auto value = call<int64_t>(kOperation, signal, condition, bound, timeout, state);
  if (value <= 0 || condition != kConditionLess || value < bound) after_wait(signal);
  if (value <= 0) end.note();
  return value;
}

// A program may also poll. A completion signal ends at 0.
template <Operation kOperation>
[[gnu::noinline]] int64_t load_anew(Handle signal) {
  SeenEnd end(signal);
  const auto value = call<int64_t>(kOperation, signal);
  if (value > 0) return value;
  after_wait(signal);
  end.note();
  return value;
}

template <Operation kOperation, auto kAnew, class... More>
int64_t look(Handle signal, More... more) {
  return SeenEnd(signal).is_known() ? call<int64_t>(kOperation, signal, more...) : kAnew(signal, more...);
}

template <Operation kWait, Operation kLoad>
void hook_looks() {
  intercept(kWait, look<kWait, wait_anew<kWait>, uint32_t, int64_t, uint64_t, uint32_t>);
  intercept(kLoad, look<kLoad, load_anew<kLoad>>);
}

void arm(Handle signal, int64_t value) {
  call<void>(op::hsa_signal_silent_store_relaxed, signal, value);
  if (hip::outermost.open)
    SeenEnd::follow(signal);
  else
    SeenEnd::forget(signal);
}

template <class Result, class... Parameters>
struct Waits {
  template <Operation... kOperations>
  static void hook() {
    (intercept(kOperations, wait_for_several<kOperations, Result, Parameters...>), ...);
  }
};

RARE void start_thread(Timer& timer) {
  const std::lock_guard lock(timer.mutex);
  if (timer.running.exchange(true)) return;
  // This thread must not receive the program's POSIX signals.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  timer.running = pthread_create(&timer.thread, nullptr, run, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

void hook_waits() {
  SeenEnd::forget_all();
  intercept(op::hsa_signal_silent_store_relaxed, arm);
  hook_looks<op::hsa_signal_wait_relaxed, op::hsa_signal_load_relaxed>();
  hook_looks<op::hsa_signal_wait_scacquire, op::hsa_signal_load_scacquire>();
  Waits<Status, Handle, void*, void*, uint32_t, void*,
        void*>::hook<op::hsa_signal_group_wait_any_relaxed, op::hsa_signal_group_wait_any_scacquire>();
  Waits<uint32_t, uint32_t, void*, void*, void*, uint64_t, uint32_t,
        void*>::hook<op::hsa_amd_signal_wait_any, op::hsa_amd_signal_wait_all>();
}

void start() {
  Timer& timer = per_process<Timer>();
  if (UNLIKELY(!timer.running)) start_thread(timer);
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
