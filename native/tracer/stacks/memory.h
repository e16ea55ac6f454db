// Reads from addresses that a corrupt stack or a wrong table may have made up.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tracer/core/guest.h"

namespace rocprof_ts::stacks {

// Asks the kernel, once for each page.
bool is_readable(uintptr_t address, size_t bytes);

// Null unless `count` of them can be read there.
template <class T>
const T* readable(uintptr_t address, size_t count = 1) {
  return is_readable(address, count * sizeof(T)) ? reinterpret_cast<const T*>(address) : nullptr;
}

// Looks up where the calling thread's own stack lies. It allocates.
void find_own_stack();

// For one walk. The thread's own stack is read at once. Any other, such as a fiber's, can be freed between
// two walks, so each of its pages takes a system call.
class StackMemory {
 public:
  [[gnu::always_inline]] bool read(uintptr_t address, uint64_t& word) {
    if (UNLIKELY(address - window_.first >= window_.count)) {
      window_ = window_around(address);
      if (!window_.count) return false;
    }
    // Out of a sanitizer's sight, which would object to a read of another function's frame.
    asm volatile("mov (%1), %0" : "=r"(word) : "r"(address));
    return true;
  }

 private:
  // The addresses at which a whole word can be read.
  struct Window {
    uintptr_t first, count;
  };

  static Window window_around(uintptr_t address);

  Window window_{};
};

}  // namespace rocprof_ts::stacks
