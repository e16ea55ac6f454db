// One queue's kernels, from their packets until their records are written.
#pragma once

#include <atomic>

#include "protocol/records.h"
#include "tracer/core/mutex.h"
#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa {

// A signal of ours, and the dispatch that it times at present. Both are reused.
struct alignas(64) Dispatch {
  DispatchRecord record;
  Handle signal, program_signal;
  Dispatch* next;
};

// The launching side never waits for the harvesting side, which may be inside the driver. One chain holds the
// dispatches that were launched, oldest first, and then the spare ones. A launch only moves the border.
class Dispatches {
 public:
  // For a new queue. It may be one that was closed: none is ever freed, so a look at one needs no lock.
  static Dispatches& open(Handle agent, uint64_t queue_id);
  // The queue is gone, and with it whatever had not run.
  void close();
  // The runtime is gone, and with it the signals.
  void abandon();

  // These are for the queue's packet handler, which the runtime runs on one thread at a time.
  void begin_batch() { launching_.lock(); }
  void end_batch() { launching_.unlock_quietly(); }
  // The one that the next kernel gets. Its record has the agent and the queue, and the handler writes the
  // rest.
  Dispatch& next() { return *next_.load(std::memory_order_relaxed); }
  // Gives `dispatch` its id. False if no signal can be made for it; else `launched` must follow.
  bool prepare(Dispatch& dispatch);
  // `may_overtake`: its packet does not wait for those before it.
  void launched(Dispatch& dispatch, bool may_overtake);

  // Whether any queue has a kernel whose record is not written.
  static bool any_pending();
  // Writes the records of the kernels that have ended, on every queue. Returns whether any are still running.
  // Kernels nearly always end in order, so a queue's search stops after `max_running` that have not.
  static bool harvest_all(uint32_t max_running);

  // The queue may still take packets and run, and write the signals that are in use.
  void destroy_spare_signals();

 private:
  enum class State { kOpen, kClosed, kAbandoned };
  struct All;

  bool replenish(Dispatch& dispatch);
  bool is_blocked() const;
  bool has_all_pending() const;
  bool has_pending() const { return finished_count_ != launched_count_; }
  void harvest(uint32_t max_running);
  void finish_series(Dispatch*& link, const Dispatch* end);
  void finish(Dispatch& dispatch, uint64_t seen_done) const;
  void recycle(Dispatch& first, Dispatch& last);
  void count_finished(uint64_t count);
  void give_up_running(State state);

  Dispatches* older_ = nullptr;
  Handle agent_ = 0;

  Mutex launching_;  // against destroy_spare_signals() alone
  std::atomic<Dispatch*> next_{nullptr};
  std::atomic<uint64_t> launched_count_{0};
  std::atomic<uint64_t> last_overtaker_{0};  // the count of launches with the last that may overtake

  alignas(64) Mutex harvesting_;
  State state_ = State::kClosed;
  Dispatch* oldest_ = nullptr;
  std::atomic<uint64_t> finished_count_{0};
  // The oldest kernel's signal, if no other can end before it. Else one of these two, which have ended.
  static inline const Signal kNoBlocker{}, kHarvesting{};
  std::atomic<const Signal*> blocker_{&kNoBlocker};
  std::atomic<Dispatch*> recycled_{nullptr};  // they join the chain when it has no spare one left
};

}  // namespace rocprof_ts::hsa
