#include "addon/collector/anchor.h"

#include <x86intrin.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace rocprof_ts {
namespace {

uint64_t ordered_ticks() {
  _mm_lfence();
  const uint64_t ticks = __rdtsc();
  _mm_lfence();
  return ticks;
}

}  // namespace

bool tsc_is_reliable() {
  std::string source;
  std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> source;
  return source == "tsc";
}

Anchor take_anchor(bool use_tsc) {
  if (!use_tsc) {
    const uint64_t now = boottime_ns();
    return {now, now};
  }
  struct Sample {
    uint64_t before, ns, width;
  } samples[32];
  for (Sample& sample : samples) {
    sample.before = ordered_ticks();
    sample.ns = boottime_ns();
    sample.width = ordered_ticks() - sample.before;
  }
  // How many of the quickest readings are averaged. Those were not interrupted, and their mean evens out a
  // counter that moves in steps.
  constexpr int kKept = 16;
  const Sample first = samples[0];
  std::nth_element(samples, samples + kKept, std::end(samples),
                   [](const Sample& a, const Sample& b) { return a.width < b.width; });
  uint64_t ticks = 0, ns = 0;
  for (int index = 0; index < kKept; index++) {
    ticks += samples[index].before - first.before + samples[index].width / 2;
    ns += samples[index].ns - first.ns;
  }
  return {first.before + ticks / kKept, first.ns + ns / kKept};
}

// Of several tries, the quickest was not interrupted.
int64_t unix_offset_ns() {
  int64_t offset = 0;
  for (uint64_t quickest = UINT64_MAX, tries = 0; tries < 5; tries++) {
    timespec now;
    const uint64_t before = boottime_ns();
    clock_gettime(CLOCK_REALTIME, &now);
    const uint64_t took = boottime_ns() - before;
    if (took >= quickest) continue;
    quickest = took;
    offset = now.tv_sec * 1'000'000'000 + now.tv_nsec - int64_t(before + took / 2);
  }
  return offset;
}

}  // namespace rocprof_ts
