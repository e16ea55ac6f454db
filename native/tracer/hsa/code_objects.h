// Code objects and their kernels, as the program loads and unloads them.
#pragma once

#include <cstdint>

namespace rocprof_ts::hsa::code_objects {

// At each start of the runtime, if kernels are traced.
void hook();

// When the runtime shuts down, which unloads everything.
void forget_all();

struct Kernel {
  uint32_t id;  // 0 if it was not loaded through an executable
  bool copies;  // it is one of HIP's copy kernels
};

// Takes no lock.
Kernel kernel_at(uint64_t kernel_object);

}  // namespace rocprof_ts::hsa::code_objects
