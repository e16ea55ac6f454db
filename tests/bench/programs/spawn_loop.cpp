// spawn_loop COUNT PROGRAM: starts the program so many times, and prints what one start took.
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <initializer_list>

#include "stopwatch.h"

int main(int, char** argv) {
  const long count = atol(argv[1]);
  const Stopwatch stopwatch(CLOCK_PROCESS_CPUTIME_ID);
  for (long done = 0; done < count; done++) {
    pid_t child;
    int status;
    if (posix_spawn(&child, argv[2], nullptr, nullptr, argv + 2, environ) != 0) return 1;
    if (waitpid(child, &status, 0) != child || status != 0) return 1;
  }
  Times times = stopwatch.per(count);
  rusage children;
  getrusage(RUSAGE_CHILDREN, &children);
  for (const timeval& time : {children.ru_utime, children.ru_stime})
    times.cpu += (time.tv_sec * 1e9 + time.tv_usec * 1e3) / count;
  times.print();
}
