// Ties GPU work to what its thread was doing.
#pragma once

#include "tracer/hip/outermost.h"

namespace rocprof_ts::hsa {

// The correlation id is 0 if nothing is open, and the graph node is left to the caller.
inline Cause cause_on(Thread& thread) {
  const Span* range = thread.ranges.empty() ? nullptr : &thread.ranges.back().span;
  return {thread.innermost(),
          thread.call_depth ? thread.ring.header().calls.frames[0].correlation : 0,
          range ? range->correlation : 0,
          range ? range->text : 0,
          thread.id,
          hip::current_stream(thread),
          thread.hip.graph,
          0,
          hip::outermost.open};
}

// Work that nothing encloses gets an id of its own.
inline void ensure_correlation(Cause& cause) {
  if (!cause.correlation) cause.correlation = process::next_correlation();
}

// Shows the CLI that `work` is under way, should it never end.
inline void publish_launched(Thread& writer, Operation operation, const QueuedWork& work,
                             uint32_t kernel = 0) {
  writer.ring.publish(
      LaunchedRecord{RecordHeader::of(RecordType::kLaunched, operation, sizeof(LaunchedRecord)), kernel,
                     work.id, work.enqueued, work.cause.correlation, work.cause.thread, work.cause.stream,
                     work.cause.range != 0, work.cause.range_text});
}

}  // namespace rocprof_ts::hsa
