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
INTERNAL Control* control;

// Call when a traced library turns up, and not before. False if there is no collector to trace for.
bool attach();

// Waits for `ready`, but gives up after a second in which the collector makes no progress, and
// from then on at once until it does again.
bool await_collector(const std::function<bool()>& ready);

bool collector_is_gone();

// Whether shared memory of this id is the collector's and has that size. A scribbled id may name anything.
bool is_collectors(int id, size_t bytes);

// A copy of the control block's, as one stray write there would spoil every time that follows.
INTERNAL bool use_tsc;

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
INTERNAL SwitchRules rules;

// This process records only while both counts are above 0. roctx/switches.h moves them.
class alignas(64) Gate {
 public:
  struct Counts {
    uint64_t closed : 8;   // follows from the others, so that a call has one thing to test
    uint64_t ranges : 24;  // the chosen ones that are open; stays 1 if none is chosen
    uint64_t resumes : 32;
  };

  Counts counts() const { return counts_.load(std::memory_order_relaxed); }

  template <class Edit>
  void change(Edit edit) {
    Counts seen = counts(), next;
    do {
      edit(next = seen);
      next.closed = !next.ranges || !next.resumes;
    } while (!counts_.compare_exchange_weak(seen, next));
  }

 private:
  std::atomic<Counts> counts_{{false, 1, 1}};
};
INTERNAL Gate gate;

inline bool is_paused() {
  return UNLIKELY(uint8_t(control->pauses.load(std::memory_order_relaxed) | gate.counts().closed));
}

// What to do now. Ask once, when a call or a piece of work begins, and keep to the answer.
inline uint8_t mode(Operation operation) {
  const uint8_t chosen = chosen_mode(operation);
  return UNLIKELY(is_paused()) ? (chosen & (kHook | kTrack)) | kPaused : chosen;
}

RARE inline uint64_t ticks_without_tsc() { return boottime_ns(); }
// A caller that has seen `use_tsc` says so, and is spared the test and the registers that a call would cost.
inline uint64_t ticks(bool knows_tsc = false) {
  if (UNLIKELY(!knows_tsc && !use_tsc)) return ticks_without_tsc();
  // With the intrinsic, GCC moves the halves about before it joins them.
  uint64_t now;
  asm volatile("rdtsc; shl $32, %%rdx; or %%rax, %%rdx" : "=d"(now) : : "rax", "cc");
  return now;
}

}  // namespace rocprof_ts::session
