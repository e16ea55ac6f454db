// An HSA tool that raises SIGUSR1 while the tracer, on the main thread, collects a kernel's times.
#define AMD_INTERNAL_BUILD  // makes hsa_api_trace.h include its siblings by their plain names
#include <hsa/hsa_api_trace.h>
#include <signal.h>

#include "check.h"

// Only at the end of a wait. In the middle of a submission, HIP's exit would wait for a packet never sent.
static thread_local bool has_waited = false;

extern "C" bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  static const CoreApiTable core = *table->core_;
  static const auto get_time = table->amd_ext_->hsa_amd_profiling_get_dispatch_time_fn;
  table->core_->hsa_signal_wait_scacquire_fn = [](auto... arguments) {
    has_waited = true;
    return core.hsa_signal_wait_scacquire_fn(arguments...);
  };
  table->core_->hsa_signal_store_screlease_fn = [](auto... arguments) {
    has_waited = false;
    core.hsa_signal_store_screlease_fn(arguments...);
  };
  table->amd_ext_->hsa_amd_profiling_get_dispatch_time_fn = [](auto... arguments) {
    if (has_waited && thread_id() == getpid()) raise(SIGUSR1);
    return get_time(arguments...);
  };
  return true;
}
