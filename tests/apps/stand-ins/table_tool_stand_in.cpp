// A stand-in for librocprofiler-sdk with a client, which cannot be installed here. librocprofiler-register
// finds it by rocprofiler_configure and hands it each table. It wraps hipMalloc.
#include <dlfcn.h>

#include <cstdio>
#include <cstring>

#include "../hip_tables.h"

static t_hipMalloc wrapped;

extern "C" {
void* rocprofiler_configure(uint32_t, const char*, uint32_t, void*) { return nullptr; }
int rocprofiler_attach() { return 0; }
int rocprofiler_detach() { return 0; }

int rocprofiler_set_api_table(const char* name, uint64_t, uint64_t, void** tables, uint64_t) {
  if (strcmp(name, "hip") != 0) return 0;
  t_hipMalloc& slot = static_cast<HipDispatchTable*>(tables[0])->hipMalloc_fn;
  Dl_info owner;
  dladdr(reinterpret_cast<void*>(slot), &owner);
  printf("the other tool wraps %s\n", basename(owner.dli_fname));
  wrapped = slot;
  slot = [](void** memory, size_t bytes) {
    return printf("the other tool sees %zu bytes\n", bytes), wrapped(memory, bytes);
  };
  return 0;
}
}
