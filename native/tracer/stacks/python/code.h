// What a code object says about a place in it, as the traceback module would.
#pragma once

#include <string>

#include "tracer/stacks/python/layout.h"

namespace rocprof_ts::stacks::python {

struct Line {
  std::string function, file;  // in UTF-8
  uint32_t number;             // 0 for an instruction that has none
};

// `instruction` counts units of two bytes.
Line line_of(const Layout& layout, Pointer code, int64_t instruction);

}  // namespace rocprof_ts::stacks::python
