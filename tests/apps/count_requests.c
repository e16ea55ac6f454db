// Handles SIGINT and SIGTERM, marking each. After the first it allows time for more, and exits with 9.
#include <roctracer/roctx.h>
#include <signal.h>
#include <stdio.h>

int main(void) {
  sigset_t requests;
  sigemptyset(&requests);
  sigaddset(&requests, SIGINT);
  sigaddset(&requests, SIGTERM);
  sigprocmask(SIG_BLOCK, &requests, NULL);
  puts("ready");
  fflush(stdout);
  const struct timespec echo = {0, 300000000};
  for (int got = sigwaitinfo(&requests, NULL); got > 0; got = sigtimedwait(&requests, NULL, &echo))
    roctxMarkA(got == SIGINT ? "SIGINT" : "SIGTERM");
  return 9;
}
