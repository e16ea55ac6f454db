// Preloaded, it refuses files as a container does. Each variable is a pattern of paths.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

static int matches(const char* variable, const char* path) {
  const char* pattern = getenv(variable);
  return pattern && fnmatch(pattern, path, 0) == 0;
}

// The tracer reads the topology with this, and the runtime opens devices.
int open(const char* path, int flags, int mode) {
  if (!matches("DENY_OPEN", path)) return ((__typeof__(&open))dlsym(RTLD_NEXT, "open"))(path, flags, mode);
  errno = ENOENT;
  return -1;
}

static ssize_t refuse(void* cookie, char* buffer, size_t size) {
  errno = EPERM;
  return -1;
}

// The runtime reads the topology with this. What a cgroup hides can be opened, but not read.
FILE* fopen(const char* path, const char* mode) {
  if (matches("DENY_FOPEN", path)) return fopencookie(NULL, mode, (cookie_io_functions_t){.read = refuse});
  return ((__typeof__(&fopen))dlsym(RTLD_NEXT, "fopen"))(path, mode);
}
