// Numbers the call stacks of a process. A stack and what it names are sent once, before its id is used.
#pragma once

#include <cstdint>

namespace rocprof_ts::stacks {

// The calling thread's stack, without the tracer's own frames. Ids count from 1, and 0 is none.
uint32_t current();

// The stack of a graph's node: `captured`, below `launched`.
uint32_t joined(uint32_t launched, uint32_t captured);

}  // namespace rocprof_ts::stacks
