// The DWARF expressions of unwind tables, which describe signal frames, realigned stacks and the PLT.
#pragma once

#include "tracer/stacks/dwarf_reader.h"
#include "tracer/stacks/registers.h"

namespace rocprof_ts::stacks {

// `first` is on the expression's stack when it begins. Nothing if it needs what is unknown or unreadable.
std::optional<uint64_t> evaluate(DwarfReader code, std::optional<uint64_t> first, const Registers& registers,
                                 StackMemory& memory);

}  // namespace rocprof_ts::stacks
