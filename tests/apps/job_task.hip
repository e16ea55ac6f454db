// job_task RANK [stay|resist]: launches RANK + 1 kernels, waits for them and prints its rank and host.
// With `stay` it then waits for a signal, and with `resist` for SIGKILL.
#include <hip/hip_runtime.h>
#include <signal.h>
#include <string.h>

#include "check.h"

extern "C" __global__ void work() {}

int main(int argc, char** argv) {
  if (argc > 2 && strcmp(argv[2], "resist") == 0) signal(SIGTERM, SIG_IGN);
  for (int launch = atoi(argv[1]); launch >= 0; launch--) work<<<1, 1>>>();
  OK(hipDeviceSynchronize());
  char host[64];
  OK(gethostname(host, sizeof host));
  dprintf(STDOUT_FILENO, "%s %s\n", argv[1], host);
  while (argc > 2) pause();
}
