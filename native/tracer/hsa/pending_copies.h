// The copies that are under way, in the order in which they were submitted.
#pragma once

#include <vector>

#include "protocol/records.h"
#include "tracer/core/mutex.h"
#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa {

// A signal of ours, and the copy that it times at present. Both are reused.
struct Copy {
  CopyRecord record;
  Operation operation;
  Handle signal, program_signal;
  bool program_times;  // the program had the timing of copies on
  bool ended;
  bool completed;  // the program has been told
  bool handled;    // the runtime no longer watches the signal
};

class PendingCopies {
 public:
  // Null if no signal can be made.
  Copy* take();
  // One of these follows, by whether the runtime took the copy.
  void submitted(Copy& copy);
  void give_back(Copy& copy);

  // Returns whether any signal is still in use: a shut-down waits for those, or they would leak.
  bool harvest();
  void forget_all();

 private:
  static bool on_signal(int64_t value, void* copy);
  void complete_ended();
  void complete(Copy& copy);
  void recycle_if_done(Copy& copy);

  Mutex mutex_;
  std::vector<Copy*> running_, spare_;
  uint64_t last_id_ = 0;
  int64_t unrecycled_ = 0;
};

}  // namespace rocprof_ts::hsa
