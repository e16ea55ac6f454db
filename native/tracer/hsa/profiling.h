// The times of traced work land on our signals. This answers a program that asks its own for them.
#pragma once

#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa::profiling {

// At each start of the runtime.
void hook(bool trace_copies);

// `signal` now stands for `work`, whose times are to come.
void expect(Handle signal, const void* work);
void deliver(Handle signal, const void* work, const Times& times);
// `signal` was submitted as it is, so the runtime's own answer is right.
void forget(Handle signal);

// Whether the program itself has turned on the timing of copies.
bool program_times_copies();

}  // namespace rocprof_ts::hsa::profiling
