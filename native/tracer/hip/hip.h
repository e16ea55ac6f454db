// The three ways into HIP: the handshake of AMD's builds, a scan for the tables of other builds, and
// the callback of releases that have no tables.
#pragma once

#include "tracer/discovery/discovery.h"

namespace rocprof_ts::hip {

constexpr char kName[] = "HIP", kFile[] = "libamdhip64", kSignature[] = "hipApiName";

// For when HSA starts: tells of a HIP that is linked into another file, and did not offer its tables.
void report_hidden();

void hook(Library& library, Moment moment);
void take_tables(const char* name, DispatchTable** tables, uint64_t count, Library& library);

}  // namespace rocprof_ts::hip
