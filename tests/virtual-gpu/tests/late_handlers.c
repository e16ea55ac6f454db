// A preload that holds up HIP's signal handlers, as a loaded host does. They delete the finished commands.
#define _GNU_SOURCE
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

// A use of freed memory then crashes.
__attribute__((constructor)) static void overwrite_freed_memory(void) { mallopt(M_PERTURB, 0xa5); }

// operator delete(void*, size_t)
void _ZdlPvm(void* memory, size_t bytes) {
  (void)bytes;
  if (gettid() != getpid()) usleep(10000);
  free(memory);
}
