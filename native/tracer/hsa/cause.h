// Ties GPU work to what its thread was doing.
#pragma once

#include "tracer/hip/outermost.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa {

inline uint64_t outermost_call(Thread& thread) {
  return LIKELY(thread.call_depth) ? thread.ring.header().calls.frames[0].correlation : 0;
}

// The correlation id is 0 if nothing is open, and the graph node and the stack are left to the caller.
inline void note_cause(Thread& thread, Cause& cause) {
  cause.graph = thread.hip.graph;
  cause.in_hip = hip::outermost.open;
  cause.stack = 0;
  cause.stream = hip::current_stream(thread);
  cause.correlation = thread.innermost();
  cause.call = outermost_call(thread);
  cause.range = thread.pushed->span.correlation;
  cause.range_text = thread.pushed->span.text;
  cause.thread = thread.id;
}

inline bool takes_stack(Operation work) { return UNLIKELY(session::chosen_mode(work) & kStack); }

// For a queue's slot that `thread` reserves.
void note_stack_of_slot(Thread& thread, Cause& cause);
// For work that is about to be recorded, once the rest of its cause is known, its graph's node too. Work that
// no call gave a stack is walked here.
void complete_stack(Thread& thread, Cause& cause);

// Work that nothing encloses gets an id of its own.
inline void ensure_correlation(Cause& cause) {
  if (UNLIKELY(!cause.correlation)) cause.correlation = process::next_correlation();
}

// Shows the CLI that `work` is under way, should it never end.
inline void publish_launched(Thread& writer, const QueuedWork& work, Operation operation,
                             uint32_t kernel = 0) {
  const auto header = RecordHeader::of(RecordType::kLaunched, operation, sizeof(LaunchedRecord));
  writer.ring.publish(sizeof(LaunchedRecord), [&](char* at) {
    new (at) LaunchedRecord{header,
                            kernel,
                            work.id,
                            work.enqueued,
                            work.cause.correlation,
                            work.cause.thread,
                            work.cause.stream,
                            work.cause.range != 0,
                            work.cause.stack,
                            work.cause.range_text};
  });
}

// `times` are the runtime's, or 0 if there are none.
template <class Record>
void publish_ended(Record& work, uint64_t seen_done, const Times& times) {
  work.seen_done = seen_done;
  work.start = nanoseconds(times.start);
  work.end = nanoseconds(times.end);
  if (Thread* thread = Thread::current()) thread->ring.publish(work);
}

RARE inline void publish_unseen(Unseen what) { publish_fact(Fact::kUnseenWork, {uint64_t(what)}); }

}  // namespace rocprof_ts::hsa
