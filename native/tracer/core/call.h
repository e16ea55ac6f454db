// One traced API call, from entry to return.
#pragma once

#include "tracer/core/thread.h"
#include "tracer/stacks/stacks.h"

namespace rocprof_ts {

// Most calls are plain: timed by the counter, inside no other, and without a stack. Such a call has little to
// save and restore.
template <bool kPlain>
class BasicCall {
 public:
  [[gnu::always_inline]] BasicCall(Thread& thread, uint32_t operation, uint32_t stack = 0)
      : thread_(thread), outer_(kPlain ? 0 : thread.open_call), depth_(kPlain ? 0 : thread.call_depth) {
    span_ = Thread::begin_within(std::max(outer_, thread.innermost_range()), operation, stack, kPlain);
    // First set and last restored, so that a signal handler's call is not taken for a plain one.
    thread.open_call = span_.correlation;
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread.call_depth = depth_ + 1;
    FrameStack& calls = thread.ring.header().calls;
    if (LIKELY(depth_ < kVisibleFrames)) calls.frames[depth_] = frame_of(span_);
    calls.depth.store(depth_ + 1, std::memory_order_release);
  }

  // For live callbacks. The arguments are as for `finish`.
  template <class Fill>
  [[gnu::always_inline]] void announce(uint32_t argument_bytes, Fill fill) {
    publish(RecordType::kEntered, span_.start, 0, argument_bytes, fill);
  }

  // `fill` writes `argument_bytes` of arguments in the layout of records.h. With `walks`, it takes its stack
  // now.
  template <class Fill>
  [[gnu::always_inline]] void finish(RecordType type, uint32_t result, uint32_t argument_bytes, Fill fill,
                                     bool walks = false) {
    const uint64_t end = session::ticks(kPlain);
    if (!kPlain && UNLIKELY(walks)) span_.text = stacks::current();
    close();
    publish(type, end, result, argument_bytes, fill);
  }

  // In place of `finish`, for a caller that has more to find out before it publishes. Returns the end.
  [[gnu::always_inline]] uint64_t leave() {
    const uint64_t end = session::ticks(kPlain);
    close();
    return end;
  }

  Thread& thread() const { return thread_; }
  const Span& span() const { return span_; }

  template <class Fill>
  [[gnu::always_inline]] void publish(RecordType type, uint64_t end, uint32_t result, uint32_t argument_bytes,
                                      Fill fill) {
    const uint64_t stack = kPlain ? 0 : span_.text;
    if (LIKELY(!stack))
      return thread_.publish(type, span_, end, result, thread_.hip.stream, argument_bytes, fill);
    Span span = span_;
    span.operation |= kEndsWithStack;
    thread_.publish(type, span, end, result, thread_.hip.stream, argument_bytes + sizeof stack,
                    [&](char* at) __attribute__((always_inline)) {
                      fill(at);
                      memcpy(at + argument_bytes, &stack, sizeof stack);
                    });
  }

 private:
  [[gnu::always_inline]] void close() {
    thread_.call_depth = depth_;
    thread_.ring.header().calls.depth.store(depth_, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread_.open_call = outer_;
  }

  Thread& thread_;
  const uint64_t outer_;
  const uint32_t depth_;
  Span span_;
};

using Call = BasicCall<false>;

}  // namespace rocprof_ts
