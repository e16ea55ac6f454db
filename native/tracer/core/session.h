// The process's link to the collector.
#pragma once

#include <cstring>
#include <functional>

#include "protocol/clock.h"
#include "protocol/records.h"
#include "protocol/shared_memory.h"
#include "tracer/core/guest.h"

namespace rocprof_ts::session {

// All zeros, so that nothing is traced, until attach() has found the collector's.
[[gnu::visibility("hidden")]] extern Control* control;

// Call when a traced library turns up, and not before. False if there is no collector to trace for.
bool attach();

// Waits for `ready`, but gives up after a second in which the collector makes no progress, and
// from then on at once until it does again.
bool await_collector(const std::function<bool()>& ready);

bool collector_is_gone();

// Whether shared memory of this id is the collector's and has that size. A scribbled id may name anything.
bool is_collectors(int id, size_t bytes);

// A copy of the control block's, as one stray write there would spoil every time that follows.
[[gnu::visibility("hidden")]] inline bool use_tsc = false;

// Reads a list in the control block, whose entries each end in NUL.
class Entries {
 public:
  template <size_t kSize>
  explicit Entries(const char (&list)[kSize]) : at_(list), end_(list + kSize) {}

  // Null for an empty entry.
  const char* next() {
    const char* entry = at_;
    const size_t length = at_ < end_ ? strnlen(at_, size_t(end_ - at_)) : 0;
    at_ += at_ < end_ ? length + 1 : 0;
    return length > 0 && at_ <= end_ ? entry : nullptr;
  }

 private:
  const char *at_, *const end_;
};

// What the run asks for, paused or not.
inline uint8_t chosen_mode(Operation operation) {
  return control->modes[operation].load(std::memory_order_relaxed);
}

// A copy of the control block's.
inline SwitchRules rules;

// This process records only while both are above 0. roctx/switches.h moves them.
struct alignas(64) Gate {
  std::atomic<uint32_t> resumes{1};
  std::atomic<uint32_t> ranges{1};  // the chosen ones that are open; stays 1 if none is chosen
};
inline Gate gate;

inline bool is_paused() {
  return UNLIKELY(control->pauses.load(std::memory_order_relaxed)) ||
         UNLIKELY(!gate.resumes.load(std::memory_order_relaxed)) ||
         UNLIKELY(!gate.ranges.load(std::memory_order_relaxed));
}

// What to do now. Ask once, when a call or a piece of work begins, and keep to the answer.
inline uint8_t mode(Operation operation) {
  const uint8_t chosen = chosen_mode(operation);
  return UNLIKELY(is_paused()) ? (chosen & (kHook | kTrack)) | kPaused : chosen;
}

RARE inline uint64_t ticks_without_tsc() { return boottime_ns(); }
inline uint64_t ticks() { return UNLIKELY(!use_tsc) ? ticks_without_tsc() : __builtin_ia32_rdtsc(); }

}  // namespace rocprof_ts::session
