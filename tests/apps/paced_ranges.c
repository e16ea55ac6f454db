// Makes as many ranges as each argument says, and waits for SIGUSR1 between one lot and the next.
#include <roctracer/roctx.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char** arguments) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGUSR1);
  sigprocmask(SIG_BLOCK, &awaited, NULL);
  for (int lot = 1; lot < count; lot++) {
    if (lot > 1) {
      printf("%d waits\n", getpid());
      sigwaitinfo(&awaited, NULL);
    }
    for (int left = atoi(arguments[lot]); left > 0; left--) {
      roctxRangePushA("step");
      roctxRangePop();
    }
  }
  puts("done");
  return 0;
}
