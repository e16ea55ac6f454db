// Finds a dispatch table in a library that does not hand it over.
#pragma once

#include "tracer/api/table.h"
#include "tracer/discovery/library.h"

namespace rocprof_ts {

// The one place in the library's data that holds a size in these bounds and then that many bytes of
// pointers into its code. Null if there is none, or more than one. The table must have been filled.
DispatchTable* scan_for_table(const Library& library, uint64_t min_bytes, uint64_t max_bytes);

}  // namespace rocprof_ts
