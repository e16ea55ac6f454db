// distinct_stacks COUNT DEPTH: calls hipFree on COUNT different stacks of DEPTH frames, which spell the
// call's number.
#include <stdlib.h>

int hipFree(void*);

static volatile int returns;

// Each level takes the next bit, the lowest first. The outer frames differ most, so few stacks begin alike.
static void descend(unsigned bits, int depth) {
  if (depth == 0) {
    hipFree(0);
  } else if (bits & 1) {
    descend(bits >> 1 | 1u << 31, depth - 1);  // one
  } else {
    descend(bits >> 1, depth - 1);  // zero
  }
  returns++;
}

int main(int argc, char** argv) {
  for (int call = 0; argc > 2 && call < atoi(argv[1]); call++) descend(call, atoi(argv[2]));
}
