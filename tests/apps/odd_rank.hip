// odd_rank FATE RANK: each rank makes 8 steps of a kernel and two reductions, but for one.
// That one is `idle` and never uses a GPU, or it ends in step 4 by `kill`, `segv`, `abort` or `exit`.
#include <hip/hip_runtime.h>
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

#include <string>

extern "C" int roctxRangePushA(const char*), roctxRangePop();

__global__ void relax() {}

// Polled with sleeps, since there may be more ranks than cores.
static void reduce() {
  int own = 1, sum, done = 0;
  MPI_Request request;
  MPI_Iallreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  while (MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done) usleep(500);
}

// The others are waiting by now, so this rank's records are the last, though it dies first.
static void die(const std::string& fate) {
  usleep(100'000);
  roctxRangePushA("checkpoint");
  (void)hipDeviceSynchronize();
  if (fate == "kill") raise(SIGKILL);
  if (fate == "segv") raise(SIGSEGV);
  if (fate == "abort") MPI_Abort(MPI_COMM_WORLD, 7);
  exit(5);
}

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const std::string fate = rank == atoi(argv[2]) ? argv[1] : "";
  for (int step = 0; step < 8; step++) {
    if (fate == "idle") {
      reduce();
      reduce();
      continue;
    }
    roctxRangePushA("step");
    relax<<<1, 1>>>();
    (void)hipDeviceSynchronize();
    // After this one, all ranks are in the step and done with their GPUs, however slow the machine is.
    reduce();
    if (step == 4 && !fate.empty()) die(fate);
    reduce();
    roctxRangePop();
  }
  MPI_Finalize();
}
