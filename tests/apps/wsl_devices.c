// Preloaded, it gives a program the device files of WSL 2: no /dev/kfd, and DXG in place of /dev/dxg.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

int open(const char* path, int flags, int mode) {
  if (strcmp(path, "/dev/kfd") == 0) path = "";
  if (strcmp(path, "/dev/dxg") == 0) path = getenv("DXG");
  return ((__typeof__(&open))dlsym(RTLD_NEXT, "open"))(path, flags, mode);
}
