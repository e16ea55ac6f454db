// A tool on MPI's profiling interface, which prints a line for each reduction.
#include <mpi.h>
#include <stdio.h>

int MPI_Allreduce(const void* out, void* in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  puts("seen");
  return PMPI_Allreduce(out, in, count, type, op, comm);
}
