// Finds the binary that holds an address, numbers it, and sends it once. It never calls the loader.
#pragma once

#include <cstdint>

namespace rocprof_ts {
class RingWriter;
}

namespace rocprof_ts::stacks {

struct Code {
  enum Kind : uint8_t {
    kNone,     // nothing can run there
    kUnknown,  // for now: the mappings could not be read, or the binary not sent
    kProgram,
    kLoader,
    kTracer,
  };

  Kind kind;
  uint16_t binary;  // 0 for code that no file holds
  uintptr_t bias;
  uintptr_t unwind_index;  // its .eh_frame_hdr, or 0
};

// It locks and allocates.
Code code_at(uintptr_t address, RingWriter& ring);

}  // namespace rocprof_ts::stacks
