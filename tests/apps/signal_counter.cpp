// An HSA tool that prints how many signals were left at each shut-down: the count behind the warning
// "Signals leaked", which only some builds of ROCr print.
#define AMD_INTERNAL_BUILD  // makes hsa_api_trace.h include its siblings by their plain names
#include <hsa/hsa_api_trace.h>

#include <atomic>
#include <cstdio>

namespace {

std::atomic<int> alive;

template <int kChange, class... Parameters>
void count(hsa_status_t (*&slot)(Parameters...)) {
  static hsa_status_t (*real)(Parameters...);
  real = slot;
  slot = [](Parameters... arguments) {
    alive += kChange;
    return real(arguments...);
  };
}

}  // namespace

extern "C" bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  alive = 0;
  count<1>(table->core_->hsa_signal_create_fn);
  count<1>(table->amd_ext_->hsa_amd_signal_create_fn);
  count<-1>(table->core_->hsa_signal_destroy_fn);
  return true;
}

// Tools are unloaded in reverse order, so this comes after the tracer's.
extern "C" void OnUnload() { printf("%d signals left\n", alive.load()); }
