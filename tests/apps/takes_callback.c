// Takes HIP's one tracer callback between two calls, as roctracer does.
#define _GNU_SOURCE
#include <dlfcn.h>

int hipPeekAtLastError(void);

static int skip(unsigned domain, unsigned id, void* block) { return -1; }

int main(void) {
  hipPeekAtLastError();
  ((void (*)(void*))dlsym(RTLD_DEFAULT, "hipRegisterTracerCallback"))(skip);
  return hipPeekAtLastError();
}
