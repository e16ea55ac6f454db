// mpi_relay PLUGIN: in each of 4 steps, a rank has one_kernel run, passes a message on, and joins an
// all-reduce. It prints "<rank> <peer> <bytes>" for each message that it sends.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int roctxRangePushA(const char*);
int roctxRangePop(void);

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  void* plugin = dlopen(argv[1], RTLD_NOW);
  if (!plugin) return fprintf(stderr, "%s\n", dlerror()), 1;
  MPI_Comm half;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  static double out[1000], in[1000];
  for (int step = 1; step <= 4; step++) {
    roctxRangePushA("step");
    if (((int (*)(void))dlsym(plugin, "run"))()) MPI_Abort(MPI_COMM_WORLD, 1);
    const int next = (rank + 1) % size, count = 100 * rank + step;
    MPI_Request request;
    MPI_Irecv(in, 1000, MPI_DOUBLE, MPI_ANY_SOURCE, step, MPI_COMM_WORLD, &request);
    MPI_Send(out, count, MPI_DOUBLE, next, step, MPI_COMM_WORLD);
    dprintf(STDOUT_FILENO, "%d %d %zu\n", rank, next, count * sizeof *out);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(out, in, 3, MPI_DOUBLE, MPI_SUM, half);
    roctxRangePop();
  }
  return MPI_Finalize();
}
