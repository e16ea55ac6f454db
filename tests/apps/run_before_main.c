// A library whose constructor calls `run` in another. That is before main, and before the tracer's
// constructor.
#include <stdlib.h>

int run(void);

__attribute__((constructor)) static void run_early(void) {
  if (run() != 0) abort();
}
