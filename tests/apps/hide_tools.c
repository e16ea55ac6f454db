// Preloaded, it keeps ROCr from finding any tool among the loaded libraries.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <string.h>

int dl_iterate_phdr(int (*visit)(struct dl_phdr_info*, size_t, void*), void* data) {
  Dl_info caller;
  if (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libhsa-runtime")) return 0;
  return ((__typeof__(&dl_iterate_phdr))dlsym(RTLD_NEXT, __func__))(visit, data);
}
