// The general step from a frame to its caller, for any row of the unwind tables.
#pragma once

#include <optional>

#include "tracer/stacks/eh_frame.h"
#include "tracer/stacks/memory.h"

namespace rocprof_ts::stacks {

class Registers {
 public:
  std::optional<uint64_t> get(uint64_t number) const {
    if (number >= kRegisters || !(known_ >> number & 1)) return std::nullopt;
    return values_[number];
  }

  void set(unsigned number, std::optional<uint64_t> value) {
    values_[number] = value.value_or(0);
    known_ = (known_ & ~(1u << number)) | uint32_t(value.has_value()) << number;
  }

  void forget_all() { known_ = 0; }

  // Become the caller's. False if its stack pointer or instruction is not to be had.
  bool unwind(const Row& row, StackMemory& memory);

 private:
  uint64_t values_[kRegisters];
  uint32_t known_ = 0;
};

}  // namespace rocprof_ts::stacks
