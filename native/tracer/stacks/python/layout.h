// Where each CPython keeps what a stack needs, in bytes from the start of its structures. The tests compare
// this table with each version's own headers.
#pragma once

#include <cstdint>
#include <cstring>

namespace rocprof_ts::stacks::python {

using Pointer = const char*;

template <class T = Pointer>
T field(Pointer structure, uint32_t offset) {
  T value;
  memcpy(&value, structure + offset, sizeof value);
  return value;
}

// What a version lacks is 0.
struct Layout {
  uint32_t minor;
  // In _PyRuntime: the state of the thread that finalises. From 3.13 on, the offset of that state.
  uint32_t finalizing;
  // In a thread's state. In 3.11 and 3.12 it leads to a _PyCFrame, and that to the innermost frame.
  uint32_t innermost, innermost_in_cframe;
  struct {
    // `instruction` is an index before 3.11, and then a pointer.
    uint32_t previous, code, instruction, is_entry, owner;
  } frame;
  struct {
    uint32_t name, file, first_line, line_table, first_traceable, instructions;
  } code;
  // The sizes of the headers that the characters follow.
  struct {
    uint32_t ascii, compact;
  } string;
};

constexpr Layout kLayouts[] = {
    {9, 16, 24, 0, {24, 32, 104, 0, 0}, {112, 104, 40, 120, 0, 0}, {48, 72}},
    {10, 16, 24, 0, {24, 32, 96, 0, 0}, {112, 104, 40, 120, 0, 0}, {48, 72}},
    {11, 24, 56, 8, {48, 32, 56, 68, 69}, {120, 112, 72, 136, 168, 184}, {48, 72}},
    {12, 24, 56, 0, {8, 0, 56, 0, 70}, {120, 112, 68, 136, 176, 192}, {40, 56}},
    {13, 32, 72, 0, {8, 0, 56, 0, 70}, {120, 112, 68, 136, 184, 200}, {40, 56}},
    {14, 32, 72, 0, {8, 0, 56, 0, 74}, {120, 112, 68, 136, 192, 208}, {40, 56}},
};

// The same in every version. kLength is that of a str or a bytes.
constexpr uint32_t kType = 8, kDealloc = 48, kLength = 16, kBytes = 32, kStringState = 32;
constexpr uint8_t kStringKindShift = 2, kStringIsCompact = 32, kStringIsAscii = 64;
// A frame's owners. From kOwnedByInterpreter on, the frame runs no code and marks a call from C.
constexpr uint8_t kOwnedByGenerator = 1, kOwnedByInterpreter = 3;

}  // namespace rocprof_ts::stacks::python
