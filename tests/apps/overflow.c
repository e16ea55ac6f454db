// Makes one HIP call. With an argument, it then writes past a heap block, for AddressSanitizer to catch.
#include <stdio.h>
#include <stdlib.h>

int hipPeekAtLastError(void);

int main(int argc, char** argv) {
  printf("%d\n", hipPeekAtLastError());
  fflush(stdout);
  volatile char* block = malloc(argc);
  if (argv[1]) block[argc] = 0;
  free((void*)block);
}
