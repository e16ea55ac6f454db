// Makes the program's queues intercept queues, and keeps track of them.
#pragma once

#include <cstdint>

#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa::queues {

// At each start of the runtime. Without `trace_kernels`, it only learns whose each queue is.
void hook(bool trace_kernels);

// Writes the records of the kernels that have ended. Returns whether any are still running.
// Only a `thorough` search finds one that overtook many others.
bool harvest(bool thorough = false);

// The runtime is shutting down.
void forget_all();

// The agent of a queue that the program made, or 0.
Handle agent_of(const Queue* queue);

bool any_traced();

}  // namespace rocprof_ts::hsa::queues
