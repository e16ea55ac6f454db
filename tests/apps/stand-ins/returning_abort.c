// A stand-in for MPICH 5, which Debian lacks. Its MPI_Abort returns.
int PMPI_Abort(int communicator, int status) { return communicator != 0 || status != 7; }
int MPI_Abort(int, int) __attribute__((weak, alias("PMPI_Abort")));

// The tracer knows the family by these, and calls none of them here.
int MPIR_Dup_fn(void) { return 1; }
#define UNUSED(name) \
  int PMPI_##name(void) { return 1; }
UNUSED(Init)
UNUSED(Initialized)
UNUSED(Query_thread)
UNUSED(Comm_test_inter)
UNUSED(Comm_group)
UNUSED(Comm_remote_group)
UNUSED(Comm_rank)
UNUSED(Group_size)
UNUSED(Group_translate_ranks)
UNUSED(Group_free)
UNUSED(Type_size_x)
UNUSED(Topo_test)
UNUSED(Cartdim_get)
UNUSED(Graph_neighbors_count)
UNUSED(Dist_graph_neighbors_count)
