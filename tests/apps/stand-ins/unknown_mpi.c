// A stand-in for an MPI of a third family.
int PMPI_Init(void* count, void* words) { return count || words ? 1 : 42; }
int MPI_Init(void*, void*) __attribute__((weak, alias("PMPI_Init")));
