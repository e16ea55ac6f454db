// The copies that are under way.
//
// The runtime leaves a copy's times in its signal. HIP always looks at a signal before it reuses or destroys
// it, and we see each look. So where a copy of HIP's has its signal to itself, we borrow that one.
//
// Any other copy gets a signal of ours, whose handler then fires the program's. That hop takes tens of
// microseconds, but borrowing would not be safe. A program on HSA can learn of a copy's end without a call
// that we see: in a handler, from a kernel that waited for it, or by reading the signal's memory. It may then
// give the signal to other work, which overwrites the times, or be killed before the record is written. It
// may also count several copies down on one signal, which holds the times of only one.
#pragma once

#include "tracer/core/mutex.h"
#include "tracer/hsa/copies/borrowed_copies.h"

namespace rocprof_ts::hsa {

class PendingCopies {
 public:
  // Null if no signal can be made.
  Copy* take(Handle program_signal, bool may_borrow);
  // After `take`, call one of these two, by whether the runtime accepted the copy.
  void submitted(Copy& copy);
  void give_back(Copy& copy);

  // Returns whether any signal is still in use: a shut-down waits for those, or they would leak.
  // Only a `thorough` search looks at every copy.
  bool harvest(bool thorough);
  // For a thread that has waited, and is free to reuse `seen` (0 if it waited for several signals).
  void harvest_borrowed(Handle seen) {
    if (borrowing_ > 0) complete_borrowed(seen);
  }
  // Before the program destroys a signal.
  void let_go(Handle program_signal);
  void destroy_spare_signals();
  void forget_all();

 private:
  static bool on_signal(int64_t value, void* copy);
  bool can_borrow(Handle program_signal);
  void complete_borrowed(Handle seen);
  void advance_lanes();
  bool finds_hop_due();
  void complete_hopping();
  void complete(Copy& copy);
  void recycle_if_done(Copy& copy);
  void recycle(Copy& copy);

  Mutex mutex_;
  std::vector<Copy*> hopping_;  // those that run on signals of ours, oldest first
  size_t next_to_check_ = 0;
  std::vector<Copy*> spare_;
  uint64_t last_id_ = 0;
  int64_t unrecycled_ = 0;
  std::atomic<size_t> borrowing_{0};  // of those that run; it falls only once a record is out
  BorrowedCopies borrowed_;
};

}  // namespace rocprof_ts::hsa
