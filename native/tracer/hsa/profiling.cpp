#include "tracer/hsa/profiling.h"

#include <mutex>
#include <optional>
#include <unordered_map>

#include "tracer/core/guest.h"
#include "tracer/hsa/queues.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa::profiling {
namespace {

struct Answer {
  const void* work;  // null once the signal stands for none
  std::optional<Times> times;
};

// An entry lasts as long as its signal, so that reusing a signal allocates nothing.
struct Answers {
  std::mutex mutex;
  std::unordered_map<Handle, Answer> by_signal;
};

std::atomic<bool> copy_timing_wanted{false};

template <class Use>
void with_answer(Handle signal, Use use) {
  Answers& answers = per_process<Answers>();
  const std::lock_guard lock(answers.mutex);
  const auto found = answers.by_signal.find(signal);
  if (found != answers.by_signal.end()) use(found->second);
}

// Replaces the runtime's answer, if we hold the true one.
bool answer(Handle signal, Times* times) {
  Answer known{};
  const auto copy = [&](const Answer& entry) { known = entry; };
  with_answer(signal, copy);
  if (known.work && !known.times) {
    queues::harvest(true);
    with_answer(signal, copy);
  }
  if (known.times && times) *times = *known.times;
  return known.times && times;
}

Status get_dispatch_time(Handle agent, Handle signal, Times* times) {
  const Status status = call(op::hsa_amd_profiling_get_dispatch_time, agent, signal, times);
  if (status == kSuccess) answer(signal, times);
  return status;
}

Status get_copy_time(Handle signal, Times* times) {
  return answer(signal, times) ? kSuccess : call(op::hsa_amd_profiling_get_async_copy_time, signal, times);
}

Status time_copies(bool enable) {
  copy_timing_wanted = enable;
  return call(op::hsa_amd_profiling_async_copy_enable, true);
}

Status destroy_signal(Handle signal) {
  Answers& answers = per_process<Answers>();
  {
    const std::lock_guard lock(answers.mutex);
    answers.by_signal.erase(signal);
  }
  return call(op::hsa_signal_destroy, signal);
}

}  // namespace

void hook(bool trace_copies) {
  per_process<Answers>().by_signal.clear();
  intercept(op::hsa_amd_profiling_get_dispatch_time, get_dispatch_time);
  intercept(op::hsa_signal_destroy, destroy_signal);
  if (!trace_copies) return;
  intercept(op::hsa_amd_profiling_get_async_copy_time, get_copy_time);
  intercept(op::hsa_amd_profiling_async_copy_enable, time_copies);
  time_copies(false);
}

void expect(Handle signal, const void* work) {
  Answers& answers = per_process<Answers>();
  const std::lock_guard lock(answers.mutex);
  answers.by_signal[signal] = {work, std::nullopt};
}

void deliver(Handle signal, const void* work, const Times& times) {
  with_answer(signal, [&](Answer& entry) {
    if (entry.work == work) entry = {nullptr, times};
  });
}

void forget(Handle signal) {
  with_answer(signal, [](Answer& entry) { entry = {}; });
}

bool program_times_copies() { return copy_timing_wanted; }

}  // namespace rocprof_ts::hsa::profiling
