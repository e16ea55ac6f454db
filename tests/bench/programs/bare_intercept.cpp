// The floor: an HSA tool whose intercept queues pass every packet on, and do nothing else.
#define AMD_INTERNAL_BUILD  // makes hsa_api_trace.h include its siblings by their plain names
#include <hsa/hsa_api_trace.h>

extern "C" bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  table->core_->hsa_queue_create_fn = table->amd_ext_->hsa_amd_queue_intercept_create_fn;
  return true;
}
