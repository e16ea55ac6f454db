#include "tracer/roctx/markers.h"

#include <set>
#include <unordered_map>
#include <utility>

#include "generated/operations.h"
#include "tracer/core/call.h"
#include "tracer/core/mutex.h"
#include "tracer/roctx/switches.h"

namespace rocprof_ts::markers {
namespace {

bool is_busy() { return state.activities & kBusy; }

// The thread's state, for as long as one marker takes; null if the marker is not wanted or must be dropped.
class Recording {
 public:
  explicit Recording(bool wanted) : thread_(wanted ? Thread::current() : nullptr), busy_(kBusy) {
    if (UNLIKELY((busy_.before & kBusy) && thread_)) std::exchange(thread_, nullptr)->ring.drop();
  }

  explicit operator bool() const { return thread_; }
  Thread* operator->() const { return thread_; }
  Thread& operator*() const { return *thread_; }

 private:
  Thread* thread_;
  const During busy_;
};

bool is_recorded(Operation operation) { return session::mode(operation) & kRecord; }

[[gnu::always_inline]] inline void publish(Thread& writer, RecordType type, const Span& span, uint64_t end,
                                           uint32_t opener) {
  writer.publish(type, span, end, span.text, opener, 0, [](char*) {});
}

// A switch shows in the trace whatever the state of the switches.
void record_switch(Operation operation) {
  const Recording thread(session::chosen_mode(operation) & kRecord);
  if (thread) Call(*thread, operation).finish(RecordType::kCall, 0, 0, [](char*) {});
}

class StartedRanges {
 public:
  struct Range {
    Span span;
    Thread* opener;
    uint32_t opener_id;  // the Thread passes to another when this one ends
  };

  void add(uint64_t key, const Range& range) {
    const std::lock_guard lock(mutex_);
    ranges_[key] = range;
    by_thread_.emplace(range.opener_id, range.span.correlation);
    range.opener->started_range = range.span.correlation;
  }

  bool take(uint64_t key, Range& range) {
    const std::lock_guard lock(mutex_);
    const auto found = ranges_.find(key);
    if (found == ranges_.end()) return false;
    range = found->second;
    ranges_.erase(found);
    by_thread_.erase({range.opener_id, range.span.correlation});
    uint64_t closed = range.span.correlation;
    range.opener->started_range.compare_exchange_strong(closed, newest_of(range.opener_id));
    return true;
  }

 private:
  uint64_t newest_of(uint32_t thread) const {
    auto newest = by_thread_.lower_bound({thread + 1, 0});
    return newest != by_thread_.begin() && (--newest)->first == thread ? newest->second : 0;
  }

  Mutex mutex_;
  std::unordered_map<uint64_t, Range> ranges_;
  std::set<std::pair<uint32_t, uint64_t>> by_thread_;
};

// `range` is the level inside the thread's innermost.
void enter_level(Thread& thread, PushedRange& range, const Span& span, PushedRange::Kind kind, int depth) {
  range.span.start = span.start;
  range.span.correlation = span.correlation;
  range.span.ancestor = span.ancestor;
  range.span.text = span.text;
  range.depth = depth;
  range.kind = kind;
  *range.frame = frame_of(span);
  thread.ring.header().ranges.depth.store(range.level, std::memory_order_release);
  thread.pushed = &range;
}

void leave_level(Thread& thread, const PushedRange& range) {
  thread.pushed = range.outer;
  thread.ring.header().ranges.depth.store(range.outer->level, std::memory_order_relaxed);
}

void write_range(char* at, const Thread& thread, const Span& span, uint64_t end) {
  write_call(at, RecordType::kMarker, op::roctxThreadRangeA, sizeof(CallRecord), span, end, span.text,
             thread.id);
}

// Kept out of push and pop, so that those stay a few instructions while tracing is paused.
HOT_PATH [[gnu::noinline]] void open_range(const char* message, uint8_t mode) {
  const Recording thread(true);
  if (!thread) return;
  if (UNLIKELY(!thread->pushed->inner)) thread->add_level();
  const Span span = thread->begin(op::roctxThreadRangeA, thread->intern(message));
  enter_level(*thread, *thread->pushed->inner, span,
              mode & kRecord ? PushedRange::kRecorded : PushedRange::kFollowed, state.depth + 1);
  if (state.may_pass_over) state.plain_thread = Thread::existing_on_tsc();
  if (UNLIKELY(mode & kEntry) && (mode & kRecord))
    publish(*thread, RecordType::kRangeStarted, span, span.start, thread->id);
}

HOT_PATH [[gnu::noinline]] void close_range() {
  const Recording thread(true);
  if (!thread || !thread->pushed->outer || thread->pushed->depth != state.depth + 1) return;
  const uint64_t end = session::ticks();
  const PushedRange& range = *thread->pushed;
  leave_level(*thread, range);
  if (range.kind != PushedRange::kFollowed)
    thread->ring.publish(sizeof(CallRecord), [&](char* at) { write_range(at, *thread, range.span, end); });
}

// Whether the thread's innermost range has no level.
bool is_only_counted() {
  const Thread* thread = Thread::existing();
  return state.depth > 0 && (!thread || !thread->pushed->outer || thread->pushed->depth != state.depth);
}

bool pass_over(int levels) {
  if (!state.may_pass_over || state.activities) return false;
  state.depth += levels;
  set_activities(kForwarding);
  return true;
}

}  // namespace

void mark(const char* message) {
  const Recording thread(is_recorded(op::roctxMarkA));
  if (!thread) return;
  const Span span = thread->begin(op::roctxMarkA, thread->intern(message));
  publish(*thread, RecordType::kMarker, span, span.start, thread->id);
}

int push(const char* message) {
  forks::notice();
  state.may_pass_over = !session::rules.range[0];
  if (UNLIKELY(!state.may_pass_over)) switches::pushed(message, state.depth);
  const uint8_t mode = session::mode(op::roctxThreadRangeA);
  if (mode & (kRecord | kTrack)) open_range(message, mode);
  return state.depth++;
}

int pop() {
  forks::notice();
  if (state.depth == 0) return -1;
  state.depth--;
  if (UNLIKELY(session::rules.range[0])) switches::popped(state.depth);
  // A handler's push was dropped, so it has no range here.
  if (Thread::existing() && !is_busy() && Thread::existing()->pushed->outer) close_range();
  return state.depth;
}

bool try_push(const char* message) {
  const uint8_t chosen = session::chosen_mode(op::roctxThreadRangeA);
  if (UNLIKELY(!session::is_open())) return forks::page.settled && !(chosen & kTrack) && pass_over(1);
  if (UNLIKELY((chosen & (kRecord | kEntry)) != kRecord))
    return !(session::chosen_mode(op::roctxThreadRangeA) & (kRecord | kTrack)) && pass_over(1);
  Thread* thread = state.plain_thread;
  if (UNLIKELY(!thread) || UNLIKELY(state.activities)) return false;
  set_activities(kBusy);
  const uint32_t text = thread->recall(message);
  PushedRange* range = thread->pushed->inner;
  if (UNLIKELY(!text) || UNLIKELY(!range)) {
    set_activities(0);
    return false;
  }
  const Span span = Thread::begin_within(thread->innermost(), op::roctxThreadRangeA, text, true);
  enter_level(*thread, *range, span, PushedRange::kPlain, ++state.depth);
  set_activities(kForwarding);
  return true;
}

bool try_pop() {
  Thread* thread = state.plain_thread;
  // One comparison finds both an activity and a fork.
  if (UNLIKELY(!thread) || UNLIKELY(state.activities >= forks::page.settled))
    return is_only_counted() && pass_over(-1);
  const PushedRange& range = *thread->pushed;
  if (UNLIKELY(range.kind != PushedRange::kPlain) || UNLIKELY(range.depth != state.depth))
    return is_only_counted() && pass_over(-1);
  set_activities(kBusy);
  const bool published = thread->ring.try_publish(sizeof(CallRecord), [&](char* at) {
    write_range(at, *thread, range.span, session::ticks(true));
    state.depth--;
    leave_level(*thread, range);
  });
  set_activities(published ? kForwarding : 0);
  return published;
}

void start(uint64_t key, const char* message) {
  forks::notice();
  if (!is_busy()) {
    const During busy(kBusy);
    switches::started(key, message);
  }
  const Recording thread(is_recorded(op::roctxProcessRangeA));
  if (!thread) return;
  const Span span = thread->begin(op::roctxProcessRangeA, thread->intern(message));
  publish(*thread, RecordType::kRangeStarted, span, span.start, thread->id);
  per_process<StartedRanges>().add(key, {span, &*thread, thread->id});
}

void stop(uint64_t key) {
  forks::notice();
  if (!is_busy()) {
    const During busy(kBusy);
    switches::stopped(key);
  }
  const Recording thread(session::chosen_mode(op::roctxProcessRangeA) & kRecord);
  StartedRanges::Range range;
  if (!thread || !per_process<StartedRanges>().take(key, range)) return;
  publish(*thread, RecordType::kMarker, range.span, session::ticks(), range.opener_id);
}

void pause() {
  forks::notice();
  switches::pause();
  record_switch(op::roctxProfilerPause);
}

void resume() {
  forks::notice();
  record_switch(op::roctxProfilerResume);
  switches::resume();
}

void call(Operation operation) {
  const Recording thread(is_recorded(operation));
  if (thread) Call(*thread, operation).finish(RecordType::kCall, 0, 0, [](char*) {});
}

}  // namespace rocprof_ts::markers
