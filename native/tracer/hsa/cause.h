// Ties GPU work to what its thread was doing.
#pragma once

#include "tracer/hip/outermost.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa {

inline uint64_t outermost_call(Thread& thread) {
  return thread.call_depth ? thread.ring.header().calls.frames[0].correlation : 0;
}

// The correlation id is 0 if nothing is open, and the graph node is left to the caller.
inline Cause cause_on(Thread& thread) {
  const Span* range = thread.ranges.empty() ? nullptr : &thread.ranges.back().span;
  return {thread.innermost(),
          outermost_call(thread),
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
inline void publish_launched(Thread& writer, const QueuedWork& work, uint32_t kernel = 0) {
  const Operation operation = work.header.detail();
  writer.ring.publish(
      LaunchedRecord{RecordHeader::of(RecordType::kLaunched, operation, sizeof(LaunchedRecord)), kernel,
                     work.id, work.enqueued, work.cause.correlation, work.cause.thread, work.cause.stream,
                     work.cause.range != 0, work.cause.range_text});
}

// `times` are the runtime's, or 0 if there are none.
template <class Record>
void publish_ended(Record& work, uint64_t seen_done, const Times& times) {
  work.seen_done = seen_done;
  work.start = nanoseconds(times.start);
  work.end = nanoseconds(times.end);
  if (Thread* thread = Thread::current()) thread->ring.publish(work);
}

inline void publish_unseen(Unseen what) { publish_fact(Fact::kUnseenWork, {uint64_t(what)}); }

}  // namespace rocprof_ts::hsa
