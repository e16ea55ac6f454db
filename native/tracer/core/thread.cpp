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
  Shortage shortage;
  Ring* claimed = RingWriter::claim(index, shortage);
  if (!claimed) {
    session::control->dropped[size_t(shortage)]++;
    return nullptr;
  }
  Thread*& thread = per_process<ThreadsByRing>().threads[index];
  if (!thread) thread = new Thread();
  thread->open(*claimed);
  current_ = thread;
  if (session::use_tsc) on_tsc_ = thread;
  process::introduce(thread->ring);
  return thread;
}

void Thread::open(Ring& claimed) {
  open_call = started_range = call_depth = stack = 0;
  pushed = &no_range_;
  hip = {};
  own_stream = 0;
  ring.open(claimed);
  id = claimed.header.thread;
}

void Thread::add_level() {
  const KeepErrno keep_errno;
  auto* inner = new PushedRange{};
  inner->level = pushed->level + 1;
  inner->frame =
      pushed->level < kVisibleFrames ? &ring.header().ranges.frames[pushed->level] : &unseen_frame_;
  inner->outer = pushed;
  pushed->inner = inner;
}

std::vector<uint32_t> Thread::open_texts() const {
  std::vector<uint32_t> ids;
  for (const PushedRange* range = pushed; range->outer; range = range->outer) ids.push_back(range->span.text);
  for (const auto& texts : argument_texts_) ids.insert(ids.end(), std::begin(texts), std::end(texts));
  std::sort(ids.begin(), ids.end());
  return ids;
}

void Thread::abandon_parent() {
  // The fork may have come from inside a traced call, whose wrapper still holds the old state.
  if (current_) current_->ring.abandon();
  current_ = on_tsc_ = nullptr;
}

}  // namespace rocprof_ts
