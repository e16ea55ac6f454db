// hip_by_handle LIBRARY...: loads every copy of HIP, then calls each through dlsym, as ctypes does.
// A copy selects a device that does not exist, and only that copy must remember the error.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  void* copies[argc];
  for (int copy = 1; copy < argc; copy++) {
    copies[copy] = dlopen(argv[copy], RTLD_NOW | RTLD_LOCAL);
    if (!copies[copy]) return fprintf(stderr, "%s\n", dlerror()), 1;
  }
  for (int copy = 1; copy < argc; copy++) {
    const int before = ((int (*)(void))dlsym(copies[copy], "hipPeekAtLastError"))();
    const int result = ((int (*)(int))dlsym(copies[copy], "hipSetDevice"))(100 + copy);
    printf("%d %d\n", before, result);
  }
}
