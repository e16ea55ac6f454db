#include "timing.h"

#include <algorithm>

#include "common.h"

namespace vgpu {

KernelTiming::KernelTiming(uint32_t queue) : random_(config().seed << 32 | queue) {}

Interval KernelTiming::next(uint64_t seen, uint64_t now) {
  const Config& wanted = config();
  // Always three draws, so that a kernel's duration does not depend on how the host was scheduled.
  const uint64_t length_draw = random_(), percentile = random_() % 100, overlap_draw = random_();
  const uint64_t spread = wanted.kernel_ns * wanted.spread_percent / 100;
  const uint64_t length = std::max(wanted.kernel_ns - spread + length_draw % (2 * spread + 1), kGpuTickNs);

  uint64_t start = now;
  if (seen < last_.end && percentile < wanted.overlap_percent) {
    const uint64_t longest = std::min(length, last_.end - last_.start) / 2;
    start = std::max(seen, last_.end - 1 - overlap_draw % longest);
  } else if (seen < last_.end && percentile < wanted.overlap_percent + wanted.abut_percent) {
    start = last_.end;
  }
  return last_ = {start, start + length};
}

// Draws of its own, so that omitting timestamps changes no duration.
StampOmissions::StampOmissions(uint32_t queue) : random_(~(config().seed << 32 | queue)) {}

Omitted StampOmissions::next() {
  if (random_() % 100 >= config().omit_stamp_percent) return {};
  constexpr Omitted kChoices[] = {{true, false}, {false, true}, {true, true}};
  return kChoices[random_() % 3];
}

}  // namespace vgpu
