// Stops its collector several times, and makes marks until it has waited for a number of ticks each time.
// Prints how many marks it made. Only ticks that reach it count, so a slow host cannot lengthen the wait.
#include <roctracer/roctx.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

static int collector, ticks_to_wait;
static volatile long marks;
static volatile sig_atomic_t stalled;

static void on_tick(int signal) {
  static long seen;
  static int waited;
  (void)signal;
  if (stalled && marks == seen && ++waited == ticks_to_wait) {
    waited = stalled = 0;
    kill(collector, SIGCONT);
  }
  seen = marks;
}

int main(int count, char** arguments) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/task/%d/children", getppid(), getppid());
  FILE* children = fopen(path, "r");
  if (count != 3 || !children || fscanf(children, "%d", &collector) != 1) return 1;
  ticks_to_wait = atoi(arguments[2]);
  signal(SIGALRM, on_tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
  for (int stalls = atoi(arguments[1]); stalls > 0; stalls--) {
    kill(collector, SIGSTOP);
    for (stalled = 1; stalled; marks++) roctxMarkA("mark");
  }
  printf("%ld\n", marks);
  return 0;
}
