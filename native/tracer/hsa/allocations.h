// Allocations and frees, and what copies need to know of the memory that they touch.
#pragma once

#include <cstdint>
#include <functional>

#include "protocol/records.h"
#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa::allocations {

// At each start of the runtime, if allocations, copies or kernels are traced.
void hook();

// For what hipMallocManaged gave, in a call that began at `start` (ticks). Does nothing if HSA allocated it.
void add_managed(const void* address, uint64_t bytes, uint64_t start);
// Returns the HIP status that `perform` gives, and records a free if `add_managed` added the address.
uint32_t free_managed(const void* address, const std::function<uint32_t()>& perform);

// At the end of a HIP call that pins.
void end_pinning(bool failed);

// One end of a copy.
struct Place {
  uint64_t address;
  uint32_t agent;  // the memory's owner, or kNoAgent if nothing tells
  bool is_host;
  bool program_pinned;  // the program got or registered it with a HIP call that pins
};

// Memory that the runtime does not know is taken for that of the agent `named`, or else for the host's.
Place place_of(uint64_t address, Handle named = 0);

// Whether the host's side of a copy by HIP is pinned.
HostMemory host_memory(const Place& source, const Place& destination);

}  // namespace rocprof_ts::hsa::allocations
