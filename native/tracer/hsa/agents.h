// The agents that this process's runtime has.
#pragma once

#include <string>

#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa::agents {

// At each start of the runtime.
void report();

// For a GPU, the instruction set that the runtime takes it to have, such as "gfx90a".
std::string name_of(Handle agent);

}  // namespace rocprof_ts::hsa::agents
