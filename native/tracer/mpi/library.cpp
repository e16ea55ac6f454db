#include "tracer/mpi/library.h"

#include <cstring>

namespace rocprof_ts::mpi {
namespace {

// Each mpi.h makes programs refer to these symbols, so every library with that interface has them. A build
// for MPI 5's standard interface may have them too, and has other handles.
const Abi* abi_of(const DynamicSection& library) {
  if (strstr(library.soname(), "mpi_abi")) return nullptr;
  if (library.defines("ompi_mpi_comm_world")) return &kOpenMpi;
  return library.defines("MPIR_Dup_fn") ? &kMpich : nullptr;
}

}  // namespace

bool recognize(const DynamicSection& library) {
  const Abi* known = abi_of(library);
  if (!known) return false;
  abi = *known;
  const auto find = [&](auto*& function, const char* name) {
    return (function = reinterpret_cast<decltype(+function)>(library.find(name).start)) != nullptr;
  };
#define FIND(name) find(ask.name, "PMPI_" #name)
  return FIND(Initialized) && FIND(Query_thread) && (!abi.is_open_mpi || FIND(Comm_f2c)) &&
         FIND(Comm_test_inter) && FIND(Comm_group) && FIND(Comm_remote_group) && FIND(Comm_rank) &&
         FIND(Group_size) && FIND(Group_translate_ranks) && FIND(Group_free) && FIND(Type_size_x) &&
         FIND(Topo_test) && FIND(Cartdim_get) && FIND(Graph_neighbors_count) &&
         FIND(Dist_graph_neighbors_count);
#undef FIND
}

uint64_t TypeSizes::look_up(Handle type) {
  int64_t size = 0;
  if (ask.Type_size_x(type, &size) != 0 || size < 0) return 0;
  if (size <= UINT16_MAX) entry_of(type).store(type << kSizeBits | uint64_t(size), std::memory_order_relaxed);
  return uint64_t(size);
}

}  // namespace rocprof_ts::mpi
