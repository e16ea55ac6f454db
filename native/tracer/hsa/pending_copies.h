// The copies that are under way, in the order in which they were submitted.
//
// The runtime leaves a copy's times in its signal. As a rule the copy gets a signal of ours, whose handler
// then fires the program's, and that hop takes tens of microseconds. HIP always looks at a signal before it
// reuses or destroys it, and we see each look. So where a copy of HIP's has its signal to itself, we borrow
// that one.
#pragma once

#include <vector>

#include "protocol/records.h"
#include "tracer/core/mutex.h"
#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa {

// A signal of ours, and the copy that it times at present. Both are reused.
struct Copy {
  std::vector<CopyRecord> records;  // several if a batch joins them, and then all have the same times
  Handle signal, program_signal;
  bool borrows;        // the runtime was given the program's signal
  bool program_times;  // the program had the timing of copies on
  bool ended;
  bool completed;  // the program has been told
  bool handled;    // the runtime no longer watches the signal

  Handle completion() const { return borrows ? program_signal : signal; }
};

class PendingCopies {
 public:
  // Null if no signal can be made.
  Copy* take(Handle program_signal, bool may_borrow);
  // One of these follows, by whether the runtime took the copy.
  void submitted(Copy& copy);
  void give_back(Copy& copy);

  // Returns whether any signal is still in use: a shut-down waits for those, or they would leak.
  bool harvest();
  // For a thread that has seen a signal at its end, and is free to reuse it.
  void harvest_borrowed() {
    if (borrowing_ > 0) harvest();
  }
  // Before the program destroys a signal.
  void let_go(Handle program_signal);
  void destroy_spare_signals();
  void forget_all();

 private:
  static bool on_signal(int64_t value, void* copy);
  bool can_borrow(Handle program_signal);
  void complete_ended(Handle known_to_have_ended = 0);
  void complete(Copy& copy);
  void recycle_if_done(Copy& copy);

  Mutex mutex_;
  std::vector<Copy*> running_, spare_;
  uint64_t last_id_ = 0;
  int64_t unrecycled_ = 0;
  std::atomic<size_t> borrowing_{0};  // of those that run; it falls only once a record is out
};

}  // namespace rocprof_ts::hsa
