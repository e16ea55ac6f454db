// An HSA tool that spoils what the runtime says of every third kernel and copy, in the way that SKEW names.
#define AMD_INTERNAL_BUILD  // makes hsa_api_trace.h include its siblings by their plain names
#include <hsa/hsa_api_trace.h>

#include <atomic>
#include <cstdlib>
#include <string>
#include <utility>

template <class Times>
static hsa_status_t skew(hsa_status_t status, Times& times) {
  constexpr uint64_t kFarNs = 5'000'000'000;
  static std::atomic<int> calls;
  if (++calls % 3) return status;
  const std::string way = getenv("SKEW");
  if (way == "zero start") times.start = 0;
  if (way == "backwards") std::swap(times.start, times.end);
  if (way == "endless" || way == "future") times.end += kFarNs;
  if (way == "future") times.start += kFarNs;
  return way == "error" ? HSA_STATUS_ERROR : status;
}

extern "C" bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  static const auto kernel_time = table->amd_ext_->hsa_amd_profiling_get_dispatch_time_fn;
  static const auto copy_time = table->amd_ext_->hsa_amd_profiling_get_async_copy_time_fn;
  table->amd_ext_->hsa_amd_profiling_get_dispatch_time_fn = [](auto agent, auto signal, auto* times) {
    return skew(kernel_time(agent, signal, times), *times);
  };
  table->amd_ext_->hsa_amd_profiling_get_async_copy_time_fn = [](auto signal, auto* times) {
    return skew(copy_time(signal, times), *times);
  };
  return true;
}
