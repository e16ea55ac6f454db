// Makes the program's queues intercept queues, and keeps track of them.
#pragma once

namespace rocprof_ts::hsa::queues {

// At each start of the runtime. Without `trace_kernels`, it only learns whose each queue is.
void hook(bool trace_kernels, bool trace_copies);

// Writes the records of the kernels that have ended. Returns whether any are still running.
// Only a `thorough` search finds one that overtook many others.
bool harvest(bool thorough = false);

// The runtime is about to shut down, and gets back what only we hold.
void release();

// The runtime has shut down.
void forget_all();

bool any_traced();

}  // namespace rocprof_ts::hsa::queues
