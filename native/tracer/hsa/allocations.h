// Allocations and frees, and what copies need to know of the memory that they touch.
#pragma once

#include <cstdint>

namespace rocprof_ts::hsa::allocations {

// At each start of the runtime, if allocations or copies are traced.
void hook();

// Whether the program got or registered this host memory with a HIP call that pins.
bool program_pinned(const void* address);

// The agent whose allocation holds `address`. Else the first CPU for host memory, and `fallback` for other.
uint32_t owner_of(const void* address, bool is_host, uint32_t fallback);

}  // namespace rocprof_ts::hsa::allocations
