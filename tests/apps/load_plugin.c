// load_plugin local|deepbind LIBRARY: loads it as Python or Julia would, and calls its `run`.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  void* plugin = dlopen(argv[2], RTLD_NOW | RTLD_LOCAL | (strcmp(argv[1], "deepbind") ? 0 : RTLD_DEEPBIND));
  if (!plugin) return fprintf(stderr, "%s\n", dlerror()), 1;
  return ((int (*)(void))dlsym(plugin, "run"))();
}
