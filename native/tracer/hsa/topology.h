// The driver's description of the machine. Only the program can read it as its runtime does: the CLI may
// lack what the program has preloaded.
#pragma once

#include "tracer/core/ring_writer.h"

namespace rocprof_ts::hsa::topology {

// Sends its files, unless a process of this run already has. A large machine has thousands for its caches and
// links, so those go as series: FOLDER/N/series stands for the entries from N on that differ in one property.
// Its first line has that property's name and the steps between its values. The other lines are shared.
void send_once(RingWriter& ring);

}  // namespace rocprof_ts::hsa::topology
