// Stands in for what a time namespace cannot give a host: its own wall clock, and a boot clock that drifts.
// The wall clock is WALL_SECONDS ahead, and the boot clock gains a nanosecond in every GAINS_ONE_IN, unless
// that is 0.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

static long wall_seconds, gains_one_in;
static int (*real_clock_gettime)(clockid_t, struct timespec*);

int clock_gettime(clockid_t clock, struct timespec* time) {
  if (!real_clock_gettime) {
    wall_seconds = atol(getenv("WALL_SECONDS"));
    gains_one_in = atol(getenv("GAINS_ONE_IN"));
    real_clock_gettime = dlsym(RTLD_NEXT, "clock_gettime");
  }
  const int status = real_clock_gettime(clock, time);
  if (clock == CLOCK_REALTIME) time->tv_sec += wall_seconds;
  if (clock == CLOCK_BOOTTIME && gains_one_in) {
    long ns = time->tv_sec * 1000000000 + time->tv_nsec;
    ns += ns / gains_one_in;
    *time = (struct timespec){ns / 1000000000, ns % 1000000000};
  }
  return status;
}

int gettimeofday(struct timeval* time, void* zone) {
  (void)zone;
  struct timespec now;
  const int status = clock_gettime(CLOCK_REALTIME, &now);
  *time = (struct timeval){now.tv_sec, now.tv_nsec / 1000};
  return status;
}
