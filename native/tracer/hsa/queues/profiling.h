// Traced work leaves its times on our signals, and we keep timing on whatever the program asks for. This file
// lets a program that asks its own signals for times get the answers that it would get without us.
#pragma once

#include "tracer/discovery/library.h"
#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa::profiling {

// At each start of the runtime.
void hook(const Library& runtime, bool trace_copies);

// A signal has the times of its last packet and of its last copy, and the runtime has a call for each.
enum class Work { kPacket, kCopy };

// `signal` was submitted with work that we time on one of ours. `deliver` follows when that has ended.
void expect(Work work, Handle signal);
void deliver(Work work, Handle signal, const Times& times);
// `signal` was submitted as it is, so the runtime's own answer is right.
void forget(Work work, Handle signal);
// `signal` was submitted on a queue that only we want timed, so its answer stays what it was.
void freeze(Handle signal);

// Whether the program itself has turned on the timing of copies.
bool program_times_copies();

}  // namespace rocprof_ts::hsa::profiling
