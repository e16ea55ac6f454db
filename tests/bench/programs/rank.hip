// rank STEPS: one rank of a solver, on a GPU of its own. Each step has two ranges, 24 kernels of three names,
// a copy, a wait, a message to the next rank and an all-reduce.
#include <hip/hip_runtime.h>
#include <mpi.h>

#include <cstdlib>

#include "../../apps/check.h"

extern "C" int roctxRangePushA(const char*);
extern "C" int roctxRangePop();

__global__ void flux(double*) {}
__global__ void update(double*) {}
__global__ void residual(double*) {}

int main(int argc, char** argv) {
  constexpr size_t kBytes = 128 << 10;
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  OK(hipSetDevice(rank));
  double *field, *halo;
  OK(hipMalloc(&field, kBytes));
  OK(hipHostMalloc(&halo, kBytes));
  for (int step = std::atoi(argv[1]); step > 0; step--) {
    roctxRangePushA("step");
    for (int stage = 0; stage < 8; stage++) {
      flux<<<1, 1>>>(field);
      update<<<1, 1>>>(field);
      residual<<<1, 1>>>(field);
    }
    roctxRangePushA("halo");
    OK(hipMemcpyAsync(halo, field, kBytes, hipMemcpyDeviceToHost));
    OK(hipDeviceSynchronize());
    MPI_Sendrecv(halo, 1, MPI_DOUBLE, (rank + 1) % ranks, 0, halo + 1, 1, MPI_DOUBLE,
                 (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    roctxRangePop();
    MPI_Allreduce(halo, halo + 1, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    roctxRangePop();
  }
  OK(hipHostFree(halo));
  OK(hipFree(field));
  return MPI_Finalize();
}
