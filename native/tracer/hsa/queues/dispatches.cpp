#include "tracer/hsa/queues/dispatches.h"

#include <utility>

#include "tracer/hsa/cause.h"
#include "tracer/hsa/queues/profiling.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa {
namespace {

// 0 if there is none to be had. Such a signal raises no interrupt, yet the CPU can read it.
Handle make_signal() {
  Handle signal;
  const Status status = call(op::hsa_amd_signal_create, int64_t{1}, 0u, nullptr, kSignalGpuOnly, &signal);
  return status == kSuccess ? signal : 0;
}

void destroy_signals(Dispatch* chain) {
  for (; chain; chain = chain->next) {
    if (chain->signal) call(op::hsa_signal_destroy, std::exchange(chain->signal, 0));
  }
}

void destroy(Dispatch* chain) {
  destroy_signals(chain);
  while (chain) delete std::exchange(chain, chain->next);
}

// Another core may have had it last. Its end shares a line with the signal's handle.
void prefetch_record(const Dispatch& dispatch) {
  __builtin_prefetch(&dispatch.record, 1);
  __builtin_prefetch(&dispatch.record.id, 1);
}

bool has_ended(const Dispatch& dispatch) { return Signal::at(dispatch.signal).has_ended(); }

}  // namespace

struct Dispatches::All {
  Mutex opening;
  std::atomic<Dispatches*> newest{nullptr};
  std::atomic<Dispatches*> last_to_finish{nullptr};
  alignas(64) std::atomic<uint64_t> last_id{0};
  alignas(64) std::atomic<uint64_t> finished_count{0};
};

Dispatches& Dispatches::open(Handle agent, uint64_t queue_id) {
  All& all = per_process<All>();
  const std::lock_guard opening(all.opening);
  for (Dispatches* queue = all.newest;; queue = queue->older_) {
    if (!queue) {
      queue = new Dispatches;
      queue->older_ = all.newest;
      all.newest = queue;
    }
    const std::lock_guard harvesting(queue->harvesting_);
    if (queue->state_ != State::kClosed) continue;
    queue->state_ = State::kOpen;
    queue->agent_ = agent;
    queue->next_ = queue->oldest_ = new Dispatch{};
    queue->oldest_->record.agent = node_of(agent);
    queue->oldest_->record.queue = queue_id;
    return *queue;
  }
}

void Dispatches::close() {
  harvest(UINT32_MAX);
  const std::lock_guard harvesting(harvesting_);
  give_up_running(State::kClosed);
  destroy(oldest_);
  destroy(recycled_.exchange(nullptr));
}

void Dispatches::abandon() {
  const std::lock_guard harvesting(harvesting_);
  give_up_running(State::kAbandoned);
}

void Dispatches::give_up_running(State state) {
  state_ = state;
  blocker_ = &kNoBlocker;
  count_finished(launched_count_ - finished_count_);
}

bool Dispatches::prepare(Dispatch& dispatch) {
  if (UNLIKELY(!dispatch.signal || !dispatch.next) && !replenish(dispatch)) return false;
  dispatch.record.id = ++per_process<All>().last_id;
  prefetch_record(*dispatch.next);
  __builtin_prefetch(&dispatch.next->signal, 1);
  return true;
}

// Adds spare dispatches, since the chain needs one behind each that is launched.
[[gnu::noinline]] bool Dispatches::replenish(Dispatch& dispatch) {
  if (!dispatch.signal && !(dispatch.signal = make_signal())) return false;
  if (!dispatch.next) dispatch.next = recycled_.exchange(nullptr, std::memory_order_acquire);
  if (!dispatch.next) dispatch.next = new Dispatch{dispatch.record, make_signal(), 0, nullptr};
  return true;
}

void Dispatches::launched(Dispatch& dispatch, bool may_overtake) {
  const uint64_t count = launched_count_.load(std::memory_order_relaxed) + 1;
  if (UNLIKELY(may_overtake)) {
    last_overtaker_ = count;
    blocker_ = &kNoBlocker;
  }
  launched_count_.store(count, std::memory_order_relaxed);
  next_.store(dispatch.next, std::memory_order_release);
}

bool Dispatches::any_pending() {
  const All& all = per_process<All>();
  const uint64_t finished = all.finished_count;
  return finished != all.last_id;
}

// A wait can cover the kernels of any queue, through barriers or through memory, so none that is busy may be
// left out. As a rule, though, the queue that finished a kernel last is the only one.
HOT_PATH [[gnu::noinline]] bool Dispatches::harvest_all(uint32_t max_running) {
  const auto visit = [=](Dispatches& queue) {
    if (UNLIKELY(!queue.is_blocked() && queue.has_pending())) queue.harvest(max_running);
  };
  const All& all = per_process<All>();
  if (Dispatches* likeliest = all.last_to_finish) {
    visit(*likeliest);
    if (likeliest->has_all_pending()) return likeliest->has_pending();
  }
  for (Dispatches* queue = all.newest; queue; queue = queue->older_) visit(*queue);
  return any_pending();
}

// The counts are read in this order so that a change in between can only make the answer false.
bool Dispatches::has_all_pending() const {
  const All& all = per_process<All>();
  const uint64_t all_finished = all.finished_count, finished = finished_count_, launched = launched_count_;
  return all.last_id - all_finished == launched - finished;
}

// This takes no lock. A harvest on another thread may rearm the signal, hence the second look, and a signal
// that is destroyed stays in the runtime's pool.
bool Dispatches::is_blocked() const {
  const Signal* blocker = blocker_;
  return !blocker->has_ended() && blocker == blocker_;
}

HOT_PATH [[gnu::noinline]] void Dispatches::harvest(uint32_t max_running) {
  const std::lock_guard harvesting(harvesting_);
  if (state_ != State::kOpen) return;
  blocker_ = &kHarvesting;
  const Dispatch* const end = next_.load(std::memory_order_acquire);
  for (Dispatch** link = &oldest_; *link != end && max_running > 0;) {
    if (has_ended(**link)) {
      finish_series(*link, end);
    } else {
      link = &(*link)->next;
      max_running--;
    }
  }
  if (oldest_ == end || last_overtaker_ > finished_count_) return;
  // This fails if a kernel that may overtake has been launched since.
  const Signal* unchanged = &kHarvesting;
  blocker_.compare_exchange_strong(unchanged, &Signal::at(oldest_->signal));
}

// Takes the one at `link`, which has ended, out of the chain, and as many behind it as have too.
HOT_PATH [[gnu::noinline]] void Dispatches::finish_series(Dispatch*& link, const Dispatch* end) {
  const KeepErrno keep_errno;
  Dispatch *const first = link, *last = first;
  uint64_t count = 1;
  for (; last->next != end && has_ended(*last->next); count++) {
    last = last->next;
    prefetch_record(*last);
  }
  const uint64_t seen_done = session::ticks();
  for (Dispatch* dispatch = first;; dispatch = dispatch->next) {
    link = dispatch->next;  // first, or an exit from a signal handler could write the record again
    finish(*dispatch, seen_done);
    if (dispatch == last) break;
  }
  recycle(*first, *last);
  per_process<All>().last_to_finish.store(this, std::memory_order_release);
  count_finished(count);
}

void Dispatches::finish(Dispatch& dispatch, uint64_t seen_done) const {
  Signal& signal = Signal::at(dispatch.signal);
  // Hardware sometimes writes no stamp, and the runtime would convert the 0 like any other.
  Times times;
  if (UNLIKELY(!signal.stamps.start || !signal.stamps.end ||
               call(op::hsa_amd_profiling_get_dispatch_time, agent_, dispatch.signal, &times) != kSuccess)) {
    times = {};
  }
  if (UNLIKELY(dispatch.program_signal))
    profiling::deliver(profiling::Work::kPacket, dispatch.program_signal, times);
  publish_ended(dispatch.record, seen_done, times);
  signal.stamps = {};
  signal.value.store(1, std::memory_order_relaxed);
}

void Dispatches::recycle(Dispatch& first, Dispatch& last) {
  last.next = recycled_.load(std::memory_order_relaxed);
  while (!recycled_.compare_exchange_weak(last.next, &first)) continue;
}

// Call this only once their records are out and their signals free, so that a thread that comes meanwhile
// waits for that.
void Dispatches::count_finished(uint64_t count) {
  finished_count_.store(finished_count_.load(std::memory_order_relaxed) + count, std::memory_order_release);
  per_process<All>().finished_count += count;
}

void Dispatches::destroy_spare_signals() {
  const std::lock_guard launching(launching_);
  destroy_signals(next_);
  destroy(recycled_.exchange(nullptr));
}

}  // namespace rocprof_ts::hsa
