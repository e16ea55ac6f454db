#include "tracer/hsa/dispatches.h"

#include "tracer/hsa/cause.h"
#include "tracer/hsa/profiling.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa {

void Dispatches::List::append(Dispatch& dispatch) {
  dispatch.next = nullptr;
  (last ? last->next : first) = &dispatch;
  last = &dispatch;
}

void Dispatches::List::splice(List& other) {
  if (!other.first) return;
  (last ? last->next : first) = other.first;
  last = other.last;
  other = {};
}

Dispatch* Dispatches::List::pop() {
  Dispatch* dispatch = first;
  if (dispatch && !(first = dispatch->next)) last = nullptr;
  return dispatch;
}

Dispatch* Dispatches::take() {
  if (Dispatch* dispatch = ready_.exchange(nullptr, std::memory_order_acquire)) return dispatch;
  // Such a signal raises no interrupt, yet the CPU can read it.
  Handle signal;
  const Status status = call(op::hsa_amd_signal_create, int64_t{1}, 0u, nullptr, kSignalGpuOnly, &signal);
  return status == kSuccess ? new Dispatch{{}, signal, 0, nullptr} : nullptr;
}

void Dispatches::launched(Dispatch& dispatch) {
  handover_.spin();  // so that a launch makes no system call
  incoming_.append(dispatch);
  launched_count_.store(launched_count_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  ready_.store(recycled_.pop(), std::memory_order_release);
  handover_.unlock();
}

bool Dispatches::harvest(uint32_t max_running) {
  // The count rises only once the records are published, so a thread that is too late waits below.
  if (finished_count_ == launched_count_) return false;
  const std::lock_guard harvesting(harvesting_);
  {
    const std::lock_guard handover(handover_);
    running_.splice(incoming_);
  }
  List finished, passed;
  uint64_t count = 0;
  for (uint32_t running = 0; running_.first && running < max_running;) {
    Dispatch& dispatch = *running_.pop();
    if (Signal::at(dispatch.signal).value.load(std::memory_order_acquire) > 0) {
      passed.append(dispatch);
      running++;
    } else {
      finish(dispatch);
      finished.append(dispatch);
      count++;
    }
  }
  passed.splice(running_);
  running_ = passed;
  if (count > 0) {
    const std::lock_guard handover(handover_);
    // In front, so that the few signals in use stay in the cache.
    finished.splice(recycled_);
    recycled_ = finished;
    finished_count_ += count;
  }
  return running_.first;
}

void Dispatches::finish(Dispatch& dispatch) const {
  const uint64_t seen_done = session::ticks();
  Signal& signal = Signal::at(dispatch.signal);
  // Hardware sometimes writes no stamp, and the runtime would convert the 0 like any other.
  Times times{};
  if (!signal.stamps.start || !signal.stamps.end ||
      call(op::hsa_amd_profiling_get_dispatch_time, agent_, dispatch.signal, &times) != kSuccess) {
    times = {};
  }
  if (dispatch.program_signal) profiling::deliver(profiling::Work::kPacket, dispatch.program_signal, times);
  publish_ended(dispatch.record, seen_done, times);
  signal.stamps = {};
  signal.value.store(1, std::memory_order_relaxed);
}

void Dispatches::destroy_signals() {
  recycled_.splice(incoming_);
  recycled_.splice(running_);
  destroy_spare_signals();
}

void Dispatches::destroy_spare_signals() {
  List spare;
  {
    const std::lock_guard handover(handover_);
    spare.splice(recycled_);
    if (Dispatch* dispatch = ready_.exchange(nullptr)) spare.append(*dispatch);
  }
  while (Dispatch* dispatch = spare.pop()) {
    call(op::hsa_signal_destroy, dispatch->signal);
    delete dispatch;
  }
}

}  // namespace rocprof_ts::hsa
