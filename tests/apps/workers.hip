// workers COUNT LAUNCHES [hold]: forks workers that each launch kernels, wait for them and print their pid.
// With `hold` they then stay, until the parent ends half of them with SIGTERM and half with SIGKILL.
#include <hip/hip_runtime.h>
#include <signal.h>
#include <sys/wait.h>

#include <vector>

#include "check.h"

extern "C" __global__ void work() {}

int main(int argc, char** argv) {
  const bool hold = argc > 3;
  int done[2];
  OK(pipe(done));
  std::vector<pid_t> workers(atoi(argv[1]));
  for (pid_t& worker : workers) {
    if ((worker = fork())) continue;
    for (int launch = atoi(argv[2]); launch > 0; launch--) work<<<1, 1>>>();
    OK(hipDeviceSynchronize());
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    close(done[1]);
    while (hold) pause();
    return 0;
  }
  close(done[1]);
  char none;
  OK(read(done[0], &none, 1));
  for (size_t index = 0; hold && index < workers.size(); index++)
    OK(kill(workers[index], index % 2 ? SIGKILL : SIGTERM));
  while (wait(nullptr) > 0) continue;
}
