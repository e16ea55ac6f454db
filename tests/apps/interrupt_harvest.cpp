// An HSA tool that raises SIGUSR1 while the tracer, on the main thread, collects a kernel's times.
#define AMD_INTERNAL_BUILD  // makes hsa_api_trace.h include its siblings by their plain names
#include <hsa/hsa_api_trace.h>
#include <signal.h>

#include "check.h"

extern "C" bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  auto& slot = table->amd_ext_->hsa_amd_profiling_get_dispatch_time_fn;
  static const auto real = slot;
  slot = [](auto... arguments) {
    if (thread_id() == getpid()) raise(SIGUSR1);
    return real(arguments...);
  };
  return true;
}
