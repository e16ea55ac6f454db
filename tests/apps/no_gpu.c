// Uses no GPU library at all.
#include <stdio.h>

int main(void) {
  puts("ran");
  return 0;
}
