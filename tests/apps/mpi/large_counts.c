// MPI 4's forms with counts of 64 bits, on two ranks. The one large message is never started.
#include <mpi.h>

int main(void) {
  MPI_Init(0, 0);
  int rank, out[8] = {0}, in[8];
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const MPI_Comm world = MPI_COMM_WORLD;
  const MPI_Count counts[2] = {1 + rank, 2 + rank}, parts[2] = {1, 3};
  const MPI_Aint places[2] = {0, 16}, starts[2] = {0, 4};
  const MPI_Datatype types[2] = {MPI_INT, MPI_INT};
  MPI_Request request;
  MPI_Send_init_c(out, (1LL << 32) + 1, MPI_INT, 1 - rank, 7, world, &request);
  MPI_Request_free(&request);
  MPI_Sendrecv_c(out, 1 + rank, MPI_INT, 1 - rank, 7, in, 8, MPI_INT, 1 - rank, 7, world, MPI_STATUS_IGNORE);
  MPI_Allreduce_c(out, in, 3, MPI_INT, MPI_SUM, world);
  MPI_Allgatherv_c(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, parts, starts, MPI_INT, world);
  MPI_Reduce_scatter_c(out, in, parts, MPI_INT, MPI_SUM, world);
  MPI_Ialltoallw_c(out, counts, places, types, in, counts, places, types, world, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
