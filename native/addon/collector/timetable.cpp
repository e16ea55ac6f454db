#include "addon/collector/timetable.h"

#include <pthread.h>

#include <algorithm>
#include <utility>

#include "protocol/clock.h"
#include "protocol/futex.h"

namespace rocprof_ts {
namespace {

// Without a shortest wait, a timetable in nanoseconds would take a whole core.
constexpr uint64_t kShortestWaitNs = 50'000;

}  // namespace

Timetable::Timetable(std::vector<Period> periods, std::function<void(bool)> apply)
    : periods_(std::move(periods)), apply_(std::move(apply)), due_ns_(boottime_ns()) {
  if (periods_.empty()) return;
  set_paused(periods_[0].delay_ns > 0);
  thread_ = std::thread(&Timetable::run, this, due_ns_);
}

const std::vector<Cycle>& Timetable::stop() {
  ring_bell(stopping_);
  if (thread_.joinable()) thread_.join();
  return cycles_;
}

void Timetable::run(uint64_t start_ns) {
  pthread_setname_np(pthread_self(), "timetable");
  for (auto period = periods_.begin(); period != periods_.end(); period++) {
    for (uint64_t left = period->repeats; period->repeats == 0 || left-- > 0;) {
      Cycle cycle{start_ns, start_ns, start_ns, 0, 0};
      if (period->delay_ns > 0) {
        if (!wait(period->delay_ns)) return;
        cycle.opening = boottime_ns();
        set_paused(false);
        cycle.opened = boottime_ns();
      }
      const bool goes_on = wait(period->duration_ns);
      cycle.closing = boottime_ns();
      // Windows that touch leave no gap.
      const auto next = period->repeats == 0 || left > 0 ? period : period + 1;
      if (goes_on) set_paused(next == periods_.end() || next->delay_ns > 0);
      start_ns = cycle.closed = boottime_ns();
      if (cycles_.size() < kMaxCycles) cycles_.push_back(cycle);
      if (!goes_on) return;
    }
  }
}

// Counts from when the last wait was due to end, so that lateness does not add up. False if stopped.
bool Timetable::wait(uint64_t length_ns) {
  due_ns_ += length_ns;
  const uint64_t until = std::max(due_ns_, boottime_ns() + kShortestWaitNs);
  for (uint64_t now = boottime_ns(); now < until && !stopping_; now = boottime_ns())
    sleep_until_rung(stopping_, 0, until - now);
  return !stopping_;
}

void Timetable::set_paused(bool paused) {
  if (std::exchange(paused_, paused) != paused) apply_(paused);
}

}  // namespace rocprof_ts
