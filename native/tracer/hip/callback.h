// HIP 5.4 to 6.0 have no dispatch table, and call a tracer back around each function instead.
#pragma once

#include "tracer/discovery/library.h"

namespace rocprof_ts::hip {

Hooking hook_by_callback(const Library& library);

// Whether any copy of HIP is hooked that way.
bool uses_callback();

}  // namespace rocprof_ts::hip
