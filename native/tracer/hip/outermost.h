// The least that is kept of the outermost HIP call on a thread, even of one that is not recorded.
#pragma once

#include "tracer/core/thread.h"
#include "tracer/hip/numbering.h"

namespace rocprof_ts::hip {

struct Outermost {
  bool open;
  bool unnumbered;  // its stream gets a number only if the call starts any work
  bool paused, per_thread;
  uint64_t stream;  // the handle, while it is unnumbered

  void close() { open = unnumbered = false; }
};
inline THREAD_LOCAL Outermost outermost;
// What hipConfigureCall was given, for hipLaunchByPtr.
inline THREAD_LOCAL uint64_t configured_stream;

constexpr uint64_t kPerThreadStream = 2;  // below it are the null and the legacy stream

// `per_thread` is whether a null handle means the thread's own stream.
inline uint32_t stream_id(Thread& thread, uint64_t handle, bool per_thread) {
  if (LIKELY(handle > kPerThreadStream)) return Streams::id_of(handle);
  if (handle != kPerThreadStream && !(handle == 0 && per_thread)) return 0;
  if (UNLIKELY(!thread.own_stream)) thread.own_stream = Streams::fresh();
  return thread.own_stream;
}

// The number of the outermost call's stream, or 0.
inline uint32_t current_stream(Thread& thread) {
  return UNLIKELY(outermost.unnumbered) ? stream_id(thread, outermost.stream, outermost.per_thread)
                                        : thread.hip.stream;
}

// Whether to record GPU work that this thread starts now. It goes with the call that starts it, so that a
// switch in the middle of a launch parts no kernel from its call.
inline bool records_work(Operation operation) {
  if (UNLIKELY(!(session::chosen_mode(operation) & kRecord))) return false;
  if (LIKELY(outermost.open)) return !outermost.paused;
  return !session::is_paused() || (Thread::existing() && Thread::existing()->call_depth > 0);
}

}  // namespace rocprof_ts::hip
