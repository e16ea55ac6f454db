// Records an event that is no call, such as the load of a code object. It has no length, and its arguments
// say what happened.
#pragma once

#include "tracer/api/values.h"

namespace rocprof_ts {

// Takes no correlation id, so the calls around it have the ids that they would have without it.
template <class... Arguments>
void publish_event(Operation operation, Arguments... arguments) {
  Thread* thread = session::mode(operation) & kRecord ? Thread::current() : nullptr;
  if (!thread) return;
  const Span span{session::ticks(), 0, thread->innermost(), operation, 0};
  const auto publish = [&](const Kept<Arguments>&... kept) {
    thread->publish(RecordType::kCall, span, span.start, 0, 0, (Kept<Arguments>::kBytes + ...),
                    [&](char* at) { ((at = kept.write(at, true)), ...); });
  };
  publish(Kept<Arguments>(*thread, arguments)...);
}

}  // namespace rocprof_ts
