// The calls by which a program reserves a queue's slots and rings its doorbell.
#pragma once

namespace rocprof_ts::hsa::producers {

// At each start of the runtime, if kernels are traced, and after other tools have had the table. One that
// keeps a write index to itself until a hardware doorbell rings would never submit to an intercept queue.
void hook();

// Submits what the queues hold back, as far as they have room. Returns whether any is left.
bool flush();

}  // namespace rocprof_ts::hsa::producers
