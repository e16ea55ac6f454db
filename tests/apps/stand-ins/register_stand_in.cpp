// A stand-in for librocprofiler-register, which no installable runtime uses. With OTHER_TOOL set, it
// acts for another profiler, and wraps hipGetDeviceCount.
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "../hip_tables.h"
#include "register.h"

static t_hipGetDeviceCount wrapped;

int rocprofiler_register_library_api_table(const char* name, uint32_t (*)(), uint32_t, void** tables,
                                           uint64_t, uint64_t*) {
  constexpr int kTaken = 0, kNoTools = 1;
  if (!getenv("OTHER_TOOL") || strcmp(name, "hip") != 0) return kNoTools;
  t_hipGetDeviceCount& slot = static_cast<HipDispatchTable*>(tables[0])->hipGetDeviceCount_fn;
  Dl_info owner;
  dladdr(reinterpret_cast<void*>(slot), &owner);
  printf("the other tool wraps %s\n", basename(owner.dli_fname));
  wrapped = slot;
  slot = [](int* count) { return puts("the other tool sees a call"), wrapped(count); };
  return kTaken;
}
