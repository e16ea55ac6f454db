// HSA knows nothing of streams, graphs or pinned memory. While a HIP call runs, this leaves what it knows
// of them on the thread, where the hooks on HSA find it.
#pragma once

#include "tracer/core/thread.h"
#include "tracer/hip/role.h"

namespace rocprof_ts::hip {

enum class Outcome { kSucceeded, kFailed, kUnknown };

class Scope {
 public:
  // `arguments` has a word for each parameter.
  Scope(Thread& thread, const Meaning& meaning, const uint64_t* arguments);
  void end(Outcome outcome);

 private:
  Thread& thread_;
  // The calls that HIP makes to itself are part of the program's.
  const bool outermost_;
  const Role role_;
  const uint64_t subject_;
};

}  // namespace rocprof_ts::hip
