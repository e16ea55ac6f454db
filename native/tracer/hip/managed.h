// Where the driver has HMM, HIP maps managed memory itself, and no allocation of HSA's shows it.
#pragma once

#include "tracer/api/table.h"

namespace rocprof_ts::hip {

// Follows hipMallocManaged and the calls that free, in a table that has been patched.
void follow_managed_memory(const DispatchTable& table);

}  // namespace rocprof_ts::hip
