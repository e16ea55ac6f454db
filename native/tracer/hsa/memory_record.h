// What allocations and scratch share: a host-timed span, caused by whatever the thread has open.
#pragma once

#include "tracer/hsa/cause.h"

namespace rocprof_ts::hsa {

// The id that was innermost when the present innermost one began.
inline uint64_t ancestor_on(Thread& thread) {
  const uint64_t innermost = thread.innermost();
  if (innermost && innermost == thread.pushed->span.correlation) return thread.pushed->span.ancestor;
  if (innermost != thread.open_call) return 0;
  const uint32_t depth = std::min(thread.call_depth, kVisibleFrames);
  const uint64_t outer_call = depth > 1 ? thread.ring.header().calls.frames[depth - 2].correlation : 0;
  return std::max(outer_call, thread.innermost_range());
}

// Has `describe` complete a record that ends now, and writes it, if `operation` is being recorded.
template <class Describe>
void publish_memory(Operation operation, uint64_t start, Describe describe) {
  const uint64_t end = session::ticks();
  Thread* thread = hip::records_work(operation) ? Thread::current() : nullptr;
  if (!thread) return;
  MemoryRecord record{};
  record.header = RecordHeader::of(RecordType::kMemory, operation, sizeof record);
  record.start = start;
  record.end = end;
  note_cause(*thread, record.cause);
  if (takes_stack(operation)) complete_stack(*thread, record.cause);
  record.ancestor = ancestor_on(*thread);
  describe(record);
  thread->ring.publish(record);
}

}  // namespace rocprof_ts::hsa
