// The records of --runtime-init-trace.
#pragma once

#include "tracer/discovery/library.h"

namespace rocprof_ts::initialization {

// `version` is the handshake's. With 0, it is taken from the name of the library's file.
void report(Operation runtime, const Library& library, uint32_t version = 0);

// The same, unless this copy of the library has been reported.
void report_once(Operation runtime, const Library& library, uint32_t version = 0);

}  // namespace rocprof_ts::initialization
