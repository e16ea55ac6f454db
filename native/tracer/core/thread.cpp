#include "tracer/core/thread.h"

namespace rocprof_ts {
namespace {

// A ring is only free again once its thread has ended, so the next owner can take over the state.
// That needs no thread-exit hook, after which a runtime could still call us.
struct ThreadsByRing {
  Thread* threads[kMaxRings];
};

}  // namespace

Thread* Thread::adopt() {
  if (session::collector_is_gone()) return nullptr;
  const KeepErrno keep_errno;
  uint32_t index;
  Ring* claimed = RingWriter::claim(index);
  if (!claimed) {
    session::control->dropped++;
    return nullptr;
  }
  Thread*& thread = per_process<ThreadsByRing>().threads[index];
  if (!thread) thread = new Thread();
  thread->open(*claimed);
  current_ = thread;
  process::introduce(thread->ring);
  return thread;
}

void Thread::open(Ring& claimed) {
  open_call = pushed_range = started_range = pushed_text = call_depth = 0;
  ranges.clear();
  hip = {};
  own_stream = 0;
  ring.open(claimed);
  id = claimed.header.thread;
}

std::vector<uint32_t> Thread::open_texts() const {
  std::vector<uint32_t> ids;
  for (const PushedRange& range : ranges) ids.push_back(range.span.text);
  for (const auto& texts : argument_texts_) ids.insert(ids.end(), std::begin(texts), std::end(texts));
  std::sort(ids.begin(), ids.end());
  return ids;
}

void Thread::abandon_parent() {
  // The fork may have come from inside a traced call, whose wrapper still holds the old state.
  if (current_) current_->ring.abandon();
  current_ = nullptr;
}

}  // namespace rocprof_ts
