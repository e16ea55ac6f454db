// Copies to the capture what the processes have noted of each other's ends, and frees their slots.
#pragma once

#include <set>
#include <vector>

#include "addon/journal/capture_writer.h"
#include "protocol/shared_memory.h"

namespace rocprof_ts {

class EndingReader {
 public:
  // `gone` has the processes whose last traced thread has just ended.
  void drain(Endings& endings, const std::set<uint32_t>& gone, CaptureWriter& capture);

 private:
  struct Seen {
    Ending written;
    bool was_gone;  // at the last sweep
  };

  std::vector<Seen> seen_;  // by slot
  const uint32_t pid_namespace_ = own_pid_namespace();
  uint64_t next_sweep_ns_ = 0;
};

}  // namespace rocprof_ts
