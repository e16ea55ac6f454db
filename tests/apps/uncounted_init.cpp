// An HSA tool that is loaded before the tracer, and so has an hsa_init that the tracer does not see. A thread
// that enters hsa_init while the first call still runs has the same, but ROCr 7.2 can crash in that by
// itself.
#define AMD_INTERNAL_BUILD  // makes hsa_api_trace.h include its siblings by their plain names
#include <hsa/hsa_api_trace.h>

extern "C" {
hsa_status_t (*uncounted_init)();

bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  uncounted_init = table->core_->hsa_init_fn;
  return true;
}
}
