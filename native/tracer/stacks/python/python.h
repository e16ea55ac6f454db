// CPython's frames of the calling thread. They are read without the GIL, since only a thread itself changes
// its frames, and it is busy in a native call.
#pragma once

#include <cstdint>
#include <vector>

namespace rocprof_ts::stacks::python {

// Tells the thread's frames from any others, also from those of freed code that had the same addresses. So a
// program that keeps making code keeps making keys. 0 until merge() has found Python, and never after.
uint64_t key();

// A native frame: an address within its calling instruction, its word, and its rsp at that call.
struct NativeFrame {
  uintptr_t address;
  uint64_t word;
  uintptr_t stack_pointer;
};

// The words of the thread's stack, with Python's frames in place of the interpreter's. Both lists have the
// innermost first. For a new stack only. It sends facts and may wait for the loader, so hold no lock.
std::vector<uint64_t> merge(const std::vector<NativeFrame>& frames);

}  // namespace rocprof_ts::stacks::python
