// AMD's two roctx libraries. Linked callers reach our exports, which record and then forward. Callers
// that hold a handle reach the library itself: the older one then calls us back, and the newer one goes
// through tables that its handshake lets us patch.
#pragma once

#include "tracer/discovery/discovery.h"

namespace rocprof_ts::roctx {

void hook_older(Library& library, Moment moment);
void hook_newer(Library& library, Moment moment);
void take_tables(const char* name, DispatchTable** tables, uint64_t count, Library& library);

}  // namespace rocprof_ts::roctx
