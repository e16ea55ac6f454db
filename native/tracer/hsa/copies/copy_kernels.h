// HIP makes many copies with kernels of its own. Their arguments say what they move, whichever call or graph
// they are for.
#pragma once

#include <optional>
#include <string_view>

#include "protocol/records.h"
#include "tracer/hsa/abi.h"
#include "tracer/hsa/allocations.h"

namespace rocprof_ts::hsa::copy_kernels {

// For every kernel that is loaded or unloaded, on one thread at a time. Returns whether it is a copy kernel.
bool add(uint64_t kernel_object, std::string_view symbol, uint32_t argument_bytes);
void remove(uint64_t kernel_object);

struct Ends {
  allocations::Place source, destination;
  uint64_t bytes;
};

// Where the packet's one copy begins, if it is a copy kernel's and has arguments of a layout that we know.
std::optional<Ends> ends_of(const Packet& packet);

// Gives `record` its `copy`, if the packet is a copy kernel's and has arguments of a layout that we know.
void describe(const Packet& packet, DispatchRecord& record);

}  // namespace rocprof_ts::hsa::copy_kernels
