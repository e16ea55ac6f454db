// What fortran_ring.F90 does, as a program or as a library's `main`.
#include <mpi.h>
#include <stdio.h>

int main(void) {
  int rank;
  MPI_Comm comm;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double mine[3] = {rank + 1, rank + 1, rank + 1}, other[3];
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Irecv(other, 3, MPI_DOUBLE, MPI_ANY_SOURCE, 7, comm, &requests[0]);
  MPI_Isend(mine, 3, MPI_DOUBLE, 1 - rank, 7, comm, &requests[1]);
  MPI_Waitall(2, requests, statuses);
  MPI_Allreduce(MPI_IN_PLACE, other, 3, MPI_DOUBLE, MPI_SUM, comm);
  printf("%d\n", (int)(other[0] + other[1] + other[2]));
  return MPI_Finalize();
}
