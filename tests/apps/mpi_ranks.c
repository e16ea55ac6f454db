// mpi_ranks PLUGIN: rank N has one_kernel run N + 1 times, and prints "<rank> <pid> <kernels of all ranks>".
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, kernels = 0, total;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  void* plugin = dlopen(argv[1], RTLD_NOW);
  if (!plugin) return fprintf(stderr, "%s\n", dlerror()), 1;
  for (; kernels <= rank; kernels++) {
    if (((int (*)(void))dlsym(plugin, "run"))()) MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Allreduce(&kernels, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  dprintf(STDOUT_FILENO, "%d %d %d\n", rank, getpid(), total);
  return MPI_Finalize();
}
