// Code objects and their kernels, as the program loads and unloads them.
#pragma once

#include <cstdint>

namespace rocprof_ts::hsa::code_objects {

// At each start of the runtime, if kernels are traced.
void hook();

// When the runtime shuts down, which unloads everything.
void forget_all();

// The id of the kernel that is loaded at `kernel_object`, or 0. Called for every dispatch.
uint32_t kernel_id(uint64_t kernel_object);

}  // namespace rocprof_ts::hsa::code_objects
