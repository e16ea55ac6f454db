// Asynchronous copies. pending_copies.h says how they are timed.
#pragma once

#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa::copies {

// At each start of the runtime, if copies are traced.
void hook();

// Completes the copies that have ended. Returns whether any are still running. The runtime's handler
// thread does this at once, unless a handler of the program's is holding it up.
bool harvest(bool thorough);

// See PendingCopies.
void harvest_borrowed(Handle seen);
void let_go(Handle signal);

// Before the runtime shuts down, and after.
void release();
void forget_all();

}  // namespace rocprof_ts::hsa::copies
