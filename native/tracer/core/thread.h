// What the tracer keeps for each thread that records.
#pragma once

#include <algorithm>
#include <vector>

#include "tracer/core/process.h"
#include "tracer/core/ring_writer.h"
#include "tracer/core/text_table.h"

namespace rocprof_ts {

// A call or marker from its entry on.
struct Span {
  uint64_t start, correlation, ancestor;
  uint32_t operation;
  uint32_t text;  // a marker's message, or a call's stack
};

inline void write_call(char* at, RecordType type, uint32_t operation, uint32_t bytes, const Span& span,
                       uint64_t end, uint32_t value, uint32_t place) {
  auto* record = new (at) CallRecord{{},
                                     value,
                                     span.start,
                                     end,
                                     uint32_t(span.correlation),
                                     uint32_t(span.ancestor),
                                     uint16_t(span.correlation >> 32),
                                     uint16_t(span.ancestor >> 32),
                                     place};
  // As one word, it takes one store.
  const uint32_t header = (uint32_t(type) << 12 | operation) << 16 | bytes / 8;
  memcpy(&record->header, &header, sizeof header);
}

// A level of a thread's stack of ranges. Levels are made once and never move, so a signal handler can read
// them.
struct PushedRange {
  enum Kind : uint8_t {
    kFollowed,  // only to name kernels
    kRecorded,
    kPlain,  // recorded, timed by the counter, and no switch
  };

  Span span;
  int depth;  // from 1, with the ranges that were passed over
  Kind kind;
  uint32_t level;  // 0 for the one that stands for no range, whose span is all zeros
  Frame* frame;    // where the collector sees it
  PushedRange *outer, *inner;
};

// What the outermost HIP call means for the GPU work that it starts.
struct HipContext {
  bool pins_memory;
  uint32_t stream;
  uint32_t graph, next_node;
  // The queue slots that the call reserved last.
  void* queue;
  uint64_t first_packet, packets;
};

class Thread {
 public:
  // Null if no ring is to be had, in which case the caller's record counts as dropped.
  static Thread* current() { return UNLIKELY(!current_) ? adopt() : current_; }
  static Thread* existing() { return current_; }
  // The thread's state, or null if it has none or the time-stamp counter is not the clock.
  static Thread* existing_on_tsc() { return on_tsc_; }
  // For the one thread of a forked child.
  static void abandon_parent();

  uint32_t intern(const char* text) { return texts_.intern(text, *this); }
  uint32_t recall(const char* text) { return texts_.recall(text); }
  // For an argument of the call at `depth`, whose record may be written long after.
  uint32_t intern_argument(const char* text, uint32_t depth) {
    const uint32_t id = intern(text);
    argument_texts_[depth % kArgumentDepths][arguments_++ % kMaxTextArguments] = id;
    return id;
  }
  // In order, the ids that the thread's pushed ranges use, and at least those of its open calls.
  std::vector<uint32_t> open_texts() const;

  // Ids grow with time, so the innermost of all that is open has the highest.
  uint64_t innermost() const { return std::max(open_call, innermost_range()); }
  uint64_t innermost_range() const {
    return std::max(pushed->span.correlation, started_range.load(std::memory_order_relaxed));
  }

  [[gnu::always_inline]] static Span begin_within(uint64_t ancestor, uint32_t operation, uint32_t text,
                                                  bool knows_tsc) {
    const uint64_t correlation = process::next_correlation();
    return {session::ticks(knows_tsc), correlation, ancestor, operation, text};
  }
  [[gnu::always_inline]] Span begin(Operation operation, uint32_t text = 0) {
    return begin_within(innermost(), operation, text, false);
  }

  // Makes `pushed->inner`.
  RARE void add_level();

  // Writes the record of `span`, and has `fill` add `argument_bytes` behind it.
  template <class Fill>
  [[gnu::always_inline]] void publish(RecordType type, const Span& span, uint64_t end, uint32_t value,
                                      uint32_t place, uint32_t argument_bytes, Fill fill) {
    const uint32_t bytes = sizeof(CallRecord) + argument_bytes;
    ring.publish(bytes, [&](char* at) __attribute__((always_inline)) {
      write_call(at, type, span.operation, bytes, span, end, value, place);
      fill(at + sizeof(CallRecord));
    });
  }

  RingWriter ring;
  uint32_t id;

  // The innermost open id of each sort, or 0. Any thread can stop a started range.
  uint64_t open_call;
  std::atomic<uint64_t> started_range;

  PushedRange* pushed;  // the innermost
  uint32_t call_depth;
  uint32_t stack;  // of the outermost open call that took one, or 0

  HipContext hip;
  uint32_t own_stream;  // its hipStreamPerThread, once used

 private:
  RARE static Thread* adopt();
  void open(Ring& claimed);

  static constexpr uint32_t kArgumentDepths = 16, kMaxTextArguments = 8;

  PushedRange no_range_;
  Frame unseen_frame_;  // of the ranges that lie too deep for the collector
  TextTable texts_;
  uint32_t argument_texts_[kArgumentDepths][kMaxTextArguments];  // the latest at each depth
  uint32_t arguments_;
  static inline THREAD_LOCAL Thread* current_ = nullptr;
  static inline THREAD_LOCAL Thread* on_tsc_ = nullptr;
};

inline Frame frame_of(const Span& span) { return {span.start, span.correlation, span.operation, span.text}; }

inline void publish_fact(Fact fact, Numbers numbers, Texts texts = {}) {
  forks::notice();
  if (Thread* thread = Thread::current()) thread->ring.publish_fact(fact, numbers, texts);
}

}  // namespace rocprof_ts
