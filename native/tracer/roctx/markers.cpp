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

// Counts every push, recorded or not, so that each pop finds its own range.
THREAD_LOCAL int depth = 0;

// Set while a marker is handled. One made by a signal handler meanwhile would find our tables half changed.
THREAD_LOCAL bool busy = false;

// The thread's state, for as long as one marker takes; null if the marker is not wanted or must be dropped.
class Recording {
 public:
  explicit Recording(bool wanted)
      : thread_(wanted ? Thread::current() : nullptr), interrupting_(busy), busy_(busy) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (UNLIKELY(interrupting_ && thread_)) std::exchange(thread_, nullptr)->ring.drop();
  }
  ~Recording() { std::atomic_signal_fence(std::memory_order_seq_cst); }

  explicit operator bool() const { return thread_; }
  Thread* operator->() const { return thread_; }
  Thread& operator*() const { return *thread_; }

 private:
  Thread* thread_;
  const bool interrupting_;
  const Raised busy_;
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

// Apart from push and pop, so that those stay a few instructions while tracing is paused.
HOT_PATH [[gnu::noinline]] void open_range(const char* message, uint8_t mode) {
  const Recording thread(true);
  if (!thread) return;
  const Span span = thread->begin(op::roctxThreadRangeA, thread->intern(message));
  show_frame(thread->ring.header().ranges, uint32_t(thread->ranges.size()), span);
  thread->ranges.push_back({span, depth, bool(mode & kRecord)});
  thread->pushed_range = span.correlation;
  thread->pushed_text = span.text;
  if (UNLIKELY(mode & kEntry) && thread->ranges.back().recorded)
    publish(*thread, RecordType::kRangeStarted, span, span.start, thread->id);
}

HOT_PATH [[gnu::noinline]] void close_range() {
  const Recording thread(true);
  if (!thread || thread->ranges.empty() || thread->ranges.back().depth != depth) return;
  const uint64_t end = session::ticks();
  std::vector<PushedRange>& ranges = thread->ranges;
  thread->ring.header().ranges.depth.store(uint32_t(ranges.size() - 1), std::memory_order_relaxed);
  if (ranges.back().recorded) publish(*thread, RecordType::kMarker, ranges.back().span, end, thread->id);
  ranges.pop_back();
  thread->pushed_range = ranges.empty() ? 0 : ranges.back().span.correlation;
  thread->pushed_text = ranges.empty() ? 0 : ranges.back().span.text;
}

}  // namespace

void mark(const char* message) {
  const Recording thread(is_recorded(op::roctxMarkA));
  if (!thread) return;
  const Span span = thread->begin(op::roctxMarkA, thread->intern(message));
  publish(*thread, RecordType::kMarker, span, span.start, thread->id);
}

int push(const char* message) {
  if (UNLIKELY(session::rules.range[0])) switches::pushed(message, depth);
  const uint8_t mode = session::mode(op::roctxThreadRangeA);
  if (mode & (kRecord | kTrack)) open_range(message, mode);
  return depth++;
}

int pop() {
  if (depth == 0) return -1;
  depth--;
  if (UNLIKELY(session::rules.range[0])) switches::popped(depth);
  // A handler's push was dropped, so it has no range here.
  if (Thread::existing() && !busy && Thread::existing()->pushed_range) close_range();
  return depth;
}

void start(uint64_t key, const char* message) {
  if (!busy) {
    const Raised raised(busy);
    switches::started(key, message);
  }
  const Recording thread(is_recorded(op::roctxProcessRangeA));
  if (!thread) return;
  const Span span = thread->begin(op::roctxProcessRangeA, thread->intern(message));
  publish(*thread, RecordType::kRangeStarted, span, span.start, thread->id);
  per_process<StartedRanges>().add(key, {span, &*thread, thread->id});
}

void stop(uint64_t key) {
  if (!busy) {
    const Raised raised(busy);
    switches::stopped(key);
  }
  const Recording thread(session::chosen_mode(op::roctxProcessRangeA) & kRecord);
  StartedRanges::Range range;
  if (!thread || !per_process<StartedRanges>().take(key, range)) return;
  publish(*thread, RecordType::kMarker, range.span, session::ticks(), range.opener_id);
}

void pause() {
  switches::pause();
  record_switch(op::roctxProfilerPause);
}

void resume() {
  record_switch(op::roctxProfilerResume);
  switches::resume();
}

void call(Operation operation) {
  const Recording thread(is_recorded(operation));
  if (thread) Call(*thread, operation).finish(RecordType::kCall, 0, 0, [](char*) {});
}

}  // namespace rocprof_ts::markers
