// late_rank MEETING PLACE RANK: 10 steps, in each of which RANK takes 150 ms more than the others.
// They meet in a `reduce` of all, or in a `halo` exchange along a line. RANK is late on the `host`, or is
// `absent` from the GPU altogether.
#include <hip/hip_runtime.h>
#include <mpi.h>
#include <unistd.h>

#include <string>

#include "check.h"

extern "C" int roctxRangePushA(const char*), roctxRangePop();

__global__ void relax() {}

// Polled with sleeps, since there may be more ranks than cores.
static void await(int count, MPI_Request* requests) {
  for (int done; MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE), !done;) usleep(500);
}

static void meet(const std::string& meeting, int rank, int size) {
  int own = 1, got[2], count = 0;
  MPI_Request requests[4];
  if (meeting == "reduce") MPI_Iallreduce(&own, got, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[count++]);
  for (int peer : {rank - 1, rank + 1}) {
    if (meeting != "halo" || peer < 0 || peer == size) continue;
    MPI_Irecv(&got[peer > rank], 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[count++]);
    MPI_Isend(&own, 1, MPI_INT, peer, 0, MPI_COMM_WORLD, &requests[count++]);
  }
  await(count, requests);
}

int main(int argc, char** argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const bool is_late = rank == atoi(argv[3]), uses_gpu = !is_late || std::string(argv[2]) != "absent";
  if (uses_gpu) {
    relax<<<1, 1>>>();
    OK(hipDeviceSynchronize());
  }
  meet("reduce", rank, size);
  for (int step = 0; step < 10; step++) {
    roctxRangePushA("step");
    roctxRangePushA("read mesh");
    if (is_late) usleep(150'000);
    roctxRangePop();
    if (uses_gpu) {
      relax<<<1, 1>>>();  // After the delay
      OK(hipDeviceSynchronize());
    }
    meet(argv[1], rank, size);
    roctxRangePop();
  }
  MPI_Finalize();
}
