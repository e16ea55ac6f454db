// Reads a binary's .eh_frame: for an instruction, where its function keeps the caller's registers.
#pragma once

#include <cstdint>

namespace rocprof_ts::stacks {

// DWARF's numbers on x86-64.
enum Register : uint8_t { kRbx = 3, kRbp = 6, kRsp = 7, kR12 = 12, kR13, kR14, kR15, kRip, kRegisters };

// The CFA is the caller's stack pointer before its call.
struct Location {
  enum Kind : uint8_t {
    kUnchanged,
    kUndefined,
    kAtOffset,      // stored at the CFA plus `operand`
    kIsOffset,      // the CFA plus `operand`
    kIsRegister,    // the register `base` plus `operand`
    kAtExpression,  // stored at the result of the `bytes` at `operand`
    kIsExpression,
  };

  Kind kind;
  uint8_t base;
  uint32_t bytes;
  uint64_t operand;
};

struct Row {
  Location cfa, registers[kRegisters];
  bool is_signal_frame;  // its caller was interrupted, and made no call
};

// `index` is the address of .eh_frame_hdr. False if the tables lack the instruction or make no sense.
// It allocates.
bool find_row(uintptr_t index, uintptr_t instruction, Row& row);

}  // namespace rocprof_ts::stacks
