// The driver's description of the machine. Only the program can read it as its runtime does: the CLI may
// lack what the program has preloaded.
#pragma once

#include "tracer/core/ring_writer.h"

namespace rocprof_ts::hsa::topology {

// Sends its files as they are, unless a process of this run already has: a large machine has thousands.
void send_once(RingWriter& ring);

}  // namespace rocprof_ts::hsa::topology
