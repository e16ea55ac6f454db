// Allocations and frees, and what copies need to know of the memory that they touch.
#pragma once

#include <cstdint>
#include <functional>

namespace rocprof_ts::hsa::allocations {

// At each start of the runtime, if allocations, copies or kernels are traced.
void hook();

// For what hipMallocManaged gave, in a call that began at `start` (ticks). Does nothing if HSA allocated it.
void add_managed(const void* address, uint64_t bytes, uint64_t start);
// Returns the HIP status that `perform` gives, and records a free if `add_managed` added the address.
uint32_t free_managed(const void* address, const std::function<uint32_t()>& perform);

// At the end of a HIP call that pins.
void end_pinning(bool failed);

struct Place {
  uint32_t agent;  // kNoAgent if nothing tells
  bool program_pinned;
};
// For an address that a GPU can reach.
Place place_of(uint64_t address);

// Whether the program got or registered this host memory with a HIP call that pins.
bool program_pinned(const void* address);

// The agent whose allocation holds `address`. Else the first CPU for host memory, and `fallback` for other.
uint32_t owner_of(const void* address, bool is_host, uint32_t fallback);

}  // namespace rocprof_ts::hsa::allocations
