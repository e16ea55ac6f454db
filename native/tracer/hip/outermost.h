// The least that is kept of the outermost HIP call on a thread, even of one that is not recorded.
#pragma once

#include "tracer/core/thread.h"

namespace rocprof_ts::hip {

struct Outermost {
  uint64_t stream;  // the handle, which is numbered only if the call starts any work
  bool open, paused, per_thread;
};
inline THREAD_LOCAL Outermost outermost;

// `per_thread` is whether a null handle means the thread's own stream.
uint32_t stream_id(Thread& thread, uint64_t handle, bool per_thread);

// The number of the outermost call's stream, or 0.
uint32_t current_stream(Thread& thread);

// Whether to record GPU work that this thread starts now. It goes with the call that starts it, so that a
// switch in the middle of a launch parts no kernel from its call.
inline bool records_work(Operation operation) {
  if (!(session::chosen_mode(operation) & kRecord)) return false;
  if (outermost.open) return !outermost.paused;
  return !session::is_paused() || (Thread::existing() && Thread::existing()->call_depth > 0);
}

}  // namespace rocprof_ts::hip
