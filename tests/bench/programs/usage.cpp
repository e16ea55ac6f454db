// usage COMMAND...: runs it, and prints its CPU and wall time and its peak resident memory.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stopwatch.h"

int main(int, char** argv) {
  const Stopwatch stopwatch(CLOCK_PROCESS_CPUTIME_ID);
  const pid_t child = fork();
  if (child == 0) {
    execvp(argv[1], argv + 1);
    _exit(127);
  }
  int status;
  rusage usage;
  if (wait4(child, &status, 0, &usage) != child || status != 0) return 1;
  const auto ns = [](timeval time) { return time.tv_sec * 1e9 + time.tv_usec * 1e3; };
  printf("{\"cpu\": %.0f, \"wall\": %.0f, \"peakMib\": %.3f}\n", ns(usage.ru_utime) + ns(usage.ru_stime),
         stopwatch.per(1).wall, usage.ru_maxrss / 1024.0);
}
