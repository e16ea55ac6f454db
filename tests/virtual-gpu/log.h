// VGPU_LOG: one JSON line of ground truth for each dispatch and each SDMA transfer.
#pragma once

#include <hsa/hsa.h>

#include <cstdint>
#include <string>

#include "timing.h"

namespace vgpu {

// Where and when an operation ran. Times are CLOCK_BOOTTIME nanoseconds.
struct Execution {
  unsigned gpu;
  uint32_t queue;
  uint64_t start, end;
  Omitted omitted;
};

class Log {
 public:
  Log();
  void dispatch(const Execution& run, uint64_t hsa_queue, uint64_t packet_index,
                const hsa_kernel_dispatch_packet_t& packet, const std::string& name, uint64_t bytes);
  void transfer(const Execution& run, const char* op, uint64_t to, uint64_t from, uint64_t bytes);

 private:
  void write_line(const char* op, const Execution& run, const std::string& fields);
  int fd_ = -1;
};

}  // namespace vgpu
