// A signal of ours, and the copy that it times at present. Both are reused.
#pragma once

#include <vector>

#include "protocol/records.h"
#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa {

struct Copy {
  std::vector<CopyRecord> records;  // several if a batch joins them, and then all have the same times
  Handle signal, program_signal;
  bool borrows;        // the runtime was given the program's signal
  bool program_times;  // the program had the timing of copies on
  bool ended;
  bool completed;  // the program has been told
  bool handled;    // the runtime no longer watches the signal
  Copy *next_in_lane, *next_in_bucket;

  Handle completion() const { return borrows ? program_signal : signal; }
  bool has_ended() const { return Signal::at(completion()).has_ended(); }
};

}  // namespace rocprof_ts::hsa
