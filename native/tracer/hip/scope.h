// HSA knows nothing of streams, graphs or pinned memory. While a HIP call runs, this leaves what it knows
// of them on the thread, where the hooks on HSA find it.
#pragma once

#include "tracer/hip/outermost.h"
#include "tracer/hip/role.h"

namespace rocprof_ts::hip {

enum class Outcome { kSucceeded, kFailed, kUnknown };

// Whether noting the call as `outermost` is all that there is to do.
constexpr bool needs_no_scope(const Meaning& meaning, uint8_t mode) {
  return meaning.role == Role::kNone ? !(mode & kRecord)
                                     : meaning.role == Role::kLaunchesKernel && (mode & kPaused);
}

[[gnu::always_inline]] inline Outermost entering(const Meaning& meaning, const uint64_t* arguments,
                                                 uint8_t mode) {
  return {meaning.stream_parameter < 0 ? 0 : arguments[meaning.stream_parameter], true, bool(mode & kPaused),
          meaning.per_thread};
}

class Scope {
 public:
  // `arguments` has a word for each parameter.
  Scope(Thread& thread, const Meaning& meaning, const uint64_t* arguments, uint8_t mode);
  void end(Outcome outcome);

 private:
  Thread& thread_;
  // The calls that HIP makes to itself are part of the program's.
  const bool outermost_;
  const Role role_;
  const uint64_t subject_;
};

}  // namespace rocprof_ts::hip
