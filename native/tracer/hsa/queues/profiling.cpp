#include "tracer/hsa/queues/profiling.h"

#include <array>
#include <unordered_map>

#include "tracer/core/guest.h"
#include "tracer/core/mutex.h"
#include "tracer/hsa/copies/copies.h"
#include "tracer/hsa/queues/queues.h"
#include "tracer/hsa/runtime.h"
#include "tracer/hsa/seen_ends.h"

namespace rocprof_ts::hsa::profiling {
namespace {

struct Answer {
  bool ours;    // else the runtime's own is right
  Times times;  // 0 if nothing has been timed
};

// An entry lasts as long as its signal, so that reusing a signal allocates nothing.
struct Answers {
  Mutex mutex;
  std::unordered_map<Handle, std::array<Answer, 2>> by_signal;
};

std::atomic<bool> copy_timing_wanted{false};
// By kind of work. Most programs never have an answer of ours, and are spared the lock.
std::atomic<bool> ever_expected[2];

template <class Use>
[[gnu::noinline]] void with_answer(Work work, Handle signal, Use use) {
  Answers& answers = per_process<Answers>();
  const std::lock_guard lock(answers.mutex);
  const auto found = answers.by_signal.find(signal);
  if (found != answers.by_signal.end()) use(found->second[size_t(work)]);
}

Answer answer_for(Work work, Handle signal) {
  Answer answer{};
  with_answer(work, signal, [&](const Answer& entry) { answer = entry; });
  return answer;
}

// The runtime converts the empty time stamps of a signal like any others.
void ask_unused_signal(Handle agent, Times* times) {
  Handle unused;
  if (call(op::hsa_amd_signal_create, int64_t{1}, 0u, nullptr, kSignalGpuOnly, &unused) != kSuccess) return;
  call(op::hsa_amd_profiling_get_dispatch_time, agent, unused, times);
  call(op::hsa_signal_destroy, unused);
}

Status get_dispatch_time(Handle agent, Handle signal, Times* times) {
  const Status status = call(op::hsa_amd_profiling_get_dispatch_time, agent, signal, times);
  if (status != kSuccess || !answer_for(Work::kPacket, signal).ours) return status;
  queues::harvest(true);
  *times = answer_for(Work::kPacket, signal).times;
  if (times->end == 0) ask_unused_signal(agent, times);
  return status;
}

// A copy's times are delivered before its signal fires.
Status get_copy_time(Handle signal, Times* times) {
  const Answer answer = answer_for(Work::kCopy, signal);
  if (!answer.ours || !times) return call(op::hsa_amd_profiling_get_async_copy_time, signal, times);
  *times = answer.times;
  return kSuccess;
}

Status time_copies(bool enable) {
  copy_timing_wanted = enable;
  return call(op::hsa_amd_profiling_async_copy_enable, true);
}

Status destroy_signal(Handle signal) {
  copies::let_go(signal);
  SeenEnd::forget(signal);
  Answers& answers = per_process<Answers>();
  {
    const std::lock_guard lock(answers.mutex);
    answers.by_signal.erase(signal);
  }
  return call(op::hsa_signal_destroy, signal);
}

}  // namespace

void hook(const Library& runtime, bool trace_copies) {
  // From ROCm 10.2. It ties the GPU's clock more closely to the host's, as it does for rocprofv3.
  if (auto* enable = runtime.symbol<Status()>("hsa_amd_enable_high_precision_timestamps")) enable();
  per_process<Answers>().by_signal.clear();
  intercept(op::hsa_amd_profiling_get_dispatch_time, get_dispatch_time);
  intercept(op::hsa_signal_destroy, destroy_signal);
  if (!trace_copies) return;
  intercept(op::hsa_amd_profiling_get_async_copy_time, get_copy_time);
  intercept(op::hsa_amd_profiling_async_copy_enable, time_copies);
  time_copies(false);
}

[[gnu::noinline]] void expect(Work work, Handle signal) {
  ever_expected[size_t(work)].store(true, std::memory_order_relaxed);
  Answers& answers = per_process<Answers>();
  const std::lock_guard lock(answers.mutex);
  answers.by_signal[signal][size_t(work)].ours = true;
}

// Work that shares a signal is harvested in any order, and the GPU would leave the times of the last.
[[gnu::noinline]] void deliver(Work work, Handle signal, const Times& times) {
  with_answer(work, signal, [&](Answer& entry) {
    if (times.end >= entry.times.end) entry.times = times;
  });
}

void forget(Work work, Handle signal) {
  if (!ever_expected[size_t(work)].load(std::memory_order_relaxed)) return;
  with_answer(work, signal, [](Answer& entry) { entry.ours = false; });
}

void freeze(Handle signal) { expect(Work::kPacket, signal); }

bool program_times_copies() { return copy_timing_wanted; }

}  // namespace rocprof_ts::hsa::profiling
