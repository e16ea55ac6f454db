// Prints the clock just before and after each of 2,000 calls, spread over a quarter of a second.
#include <hip/hip_runtime.h>

#include "check.h"

int main() {
  for (int i = 0, device; i < 2000; i++) {
    const uint64_t before = now_ns();
    OK(hipGetDevice(&device));
    const uint64_t after = now_ns();
    printf("%lu %lu\n", before, after);
    if (i % 8 == 0) usleep(1000);
  }
}
