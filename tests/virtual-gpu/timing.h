// When the kernels of one queue start and end, and which timestamps go unwritten.
#pragma once

#include <cstdint>
#include <random>

namespace vgpu {

struct Interval {
  uint64_t start, end;
};

class KernelTiming {
 public:
  // The same seed gives each queue the same draws in every run.
  explicit KernelTiming(uint32_t queue);

  // For a kernel whose packet was first seen at `seen`, and whose turn has come `now`. It may be found to
  // have started already, but never before `seen`, and it always ends after the one before.
  Interval next(uint64_t seen, uint64_t now);
  // The queue has done something else since the last kernel.
  void interrupt() { last_ = {}; }

 private:
  std::mt19937_64 random_;
  Interval last_{};
};

// The timestamps of one kernel or copy that the hardware fails to write.
struct Omitted {
  bool start = false, end = false;
};

class StampOmissions {
 public:
  explicit StampOmissions(uint32_t queue);
  Omitted next();

 private:
  std::mt19937_64 random_;
};

}  // namespace vgpu
