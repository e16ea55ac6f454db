// MPI has no dispatch table, and the tracer must export none of its names, which programs look for to learn
// whether they have MPI. So the library's own exports are led to our hooks, and only under --mpi-trace.
#pragma once

#include "tracer/discovery/dynamic_section.h"

namespace rocprof_ts::mpi {

// The symbol that marks an MPI library. Tools define MPI_Init too, but not this.
constexpr char kSignature[] = "PMPI_Init";

// Hooks the first library with an interface that we know, and reports any other.
void hook_loaded();

}  // namespace rocprof_ts::mpi
