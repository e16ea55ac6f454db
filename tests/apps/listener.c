// Prints each signal that it gets, with its value if it has one. Ends after SIGRTMAX.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  setlinebuf(stdout);
  fprintf(stdout, "ready %d\n", getpid());
  for (siginfo_t info = {0}; info.si_signo != SIGRTMAX;) {
    if (sigwaitinfo(&all, &info) < 0) continue;
    if (info.si_code == SI_QUEUE)
      printf("got %d with %d\n", info.si_signo, info.si_value.sival_int);
    else
      printf("got %d\n", info.si_signo);
  }
}
