// Makes ranges with new and repeated messages while a timer's handler makes its own. Prints how many each
// made.
#include <roctracer/roctx.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static volatile sig_atomic_t handled = 0;

static void on_timer(int signal) {
  (void)signal;
  roctxRangePushA("handler");
  roctxRangePop();
  handled++;
}

int main(void) {
  on_timer(0);  // what may allocate happens outside a real handler
  signal(SIGALRM, on_timer);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  int steps = 0;
  for (char message[32]; handled < 300; steps += 2) {
    snprintf(message, sizeof message, "step %d", steps % 5000);
    roctxRangeStop(roctxRangeStartA(message));
    roctxRangePushA("step 0");
    roctxRangePop();
  }
  signal(SIGALRM, SIG_IGN);
  printf("%d %d\n", steps, handled);
  return 0;
}
