// The process's link to the collector.
#pragma once

#include <cstring>
#include <functional>

#include "protocol/clock.h"
#include "protocol/records.h"
#include "protocol/shared_memory.h"
#include "tracer/core/forks.h"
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

// Lends `visit` the control block, also in a process that traces nothing, and leaves no mapping behind.
// Safe in a signal handler and after vfork.
void visit_control(void (*visit)(Control&, void*), void* data);
template <class Visit>
void visit_control(Visit visit) {
  visit_control([](Control& run, void* data) { (*static_cast<Visit*>(data))(run); }, &visit);
}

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

class Gate {
 public:
  using Counts = GateCounts;

  static Counts counts() { return forks::page.gate.load(std::memory_order_relaxed); }

  template <class Edit>
  void change(Edit edit) {
    Counts seen = counts(), next;
    do {
      edit(next = seen);
      next.open = next.ranges && next.resumes && forks::page.settled;
    } while (!forks::page.gate.compare_exchange_weak(seen, next));
    resumes_ = next.resumes;
  }

  // A child is paused if its parent was, and has none of its ranges.
  void inherit() { forks::page.gate = Counts{false, !rules.range[0], resumes_}; }
  void start(bool paused) {
    resumes_ = !paused;
    inherit();
  }

 private:
  std::atomic<uint32_t> resumes_;  // outlasts a fork
};
INTERNAL Gate gate;

// False while paused, and in a child that has yet to notice its fork.
inline bool is_open() {
  return control->pauses.load(std::memory_order_relaxed) < uint8_t(gate.counts().open);
}

inline bool is_paused() {
  if (LIKELY(is_open())) return false;
  if (LIKELY(forks::page.settled)) return true;
  forks::notice();
  const Gate::Counts counts = gate.counts();
  return control->pauses.load(std::memory_order_relaxed) || !counts.ranges || !counts.resumes;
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
