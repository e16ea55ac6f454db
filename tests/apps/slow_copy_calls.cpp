// An HSA tool whose copy calls return long after a copy has ended, as if their thread had lost its core.
#define AMD_INTERNAL_BUILD  // makes hsa_api_trace.h include its siblings by their plain names
#include <hsa/hsa_api_trace.h>
#include <unistd.h>

template <auto kCopy>
void delay(AmdExtTable& table) {
  static const auto copy = table.*kCopy;
  table.*kCopy = [](auto... arguments) {
    const hsa_status_t status = copy(arguments...);
    usleep(20'000);
    return status;
  };
}

extern "C" bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  delay<&AmdExtTable::hsa_amd_memory_async_copy_fn>(*table->amd_ext_);
  delay<&AmdExtTable::hsa_amd_memory_async_copy_on_engine_fn>(*table->amd_ext_);
  return true;
}
