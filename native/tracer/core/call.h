// One traced API call, from entry to return.
#pragma once

#include "tracer/core/thread.h"

namespace rocprof_ts {

class Call {
 public:
  [[gnu::always_inline]] Call(Thread& thread, Operation operation)
      : thread_(thread),
        outer_(thread.open_call),
        depth_(thread.call_depth++),
        span_(thread.begin(operation)) {
    thread.open_call = span_.correlation;
    show_frame(thread.ring.header().calls, depth_, span_);
  }

  // For live callbacks. The arguments are as for `finish`.
  template <class Fill>
  [[gnu::always_inline]] void announce(uint32_t argument_bytes, Fill fill) {
    thread_.publish(RecordType::kEntered, span_, span_.start, 0, thread_.hip.stream, argument_bytes, fill);
  }

  // `fill` writes `argument_bytes` of arguments in the layout of records.h.
  template <class Fill>
  [[gnu::always_inline]] void finish(RecordType type, uint32_t result, uint32_t argument_bytes, Fill fill) {
    const uint64_t end = session::ticks();
    thread_.open_call = outer_;
    thread_.call_depth = depth_;
    thread_.ring.header().calls.depth.store(depth_, std::memory_order_relaxed);
    thread_.publish(type, span_, end, result, thread_.hip.stream, argument_bytes, fill);
  }

 private:
  Thread& thread_;
  const uint64_t outer_;
  const uint32_t depth_;
  const Span span_;
};

}  // namespace rocprof_ts
