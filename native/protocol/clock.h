// Records are stamped in ticks: the time-stamp counter where the kernel itself trusts it, and
// CLOCK_BOOTTIME nanoseconds elsewhere. The decoder interpolates between the collector's anchors.
#pragma once

#include <time.h>

#include <cstdint>

namespace rocprof_ts {

// One moment on both clocks.
struct Anchor {
  uint64_t ticks, ns;
};

inline uint64_t boottime_ns() {
  timespec time;
  clock_gettime(CLOCK_BOOTTIME, &time);
  return uint64_t(time.tv_sec) * 1'000'000'000 + uint64_t(time.tv_nsec);
}

}  // namespace rocprof_ts
