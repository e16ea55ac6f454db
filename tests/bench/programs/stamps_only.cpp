// The floor of timing GPU work: an HSA tool that has the GPU stamp each kernel and copy, and never reads a
// stamp.
#define AMD_INTERNAL_BUILD  // makes hsa_api_trace.h include its siblings by their plain names
#include <hsa/hsa_api_trace.h>

#include <algorithm>
#include <cstring>

#include "../../apps/check.h"

namespace {

AmdExtTable amd;
// The GPU stamps only a packet that has a signal.
hsa_signal_t stamped;

void add_signal(const void* packets, uint64_t count, uint64_t, void*,
                hsa_amd_queue_intercept_packet_writer write) {
  for (uint64_t index = 0; index < count; index++) {
    auto packet = static_cast<const hsa_kernel_dispatch_packet_t*>(packets)[index];
    if ((packet.header & 0xff) == HSA_PACKET_TYPE_KERNEL_DISPATCH && !packet.completion_signal.handle)
      packet.completion_signal = stamped;
    write(&packet, 1);
  }
}

hsa_status_t create_queue(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                          void (*on_error)(hsa_status_t, hsa_queue_t*, void*), void* data,
                          uint32_t private_bytes, uint32_t group_bytes, hsa_queue_t** queue) {
  if (!stamped.handle)
    OK(amd.hsa_amd_signal_create_fn(INT64_MAX, 0, nullptr, HSA_AMD_SIGNAL_AMD_GPU_ONLY, &stamped));
  OK(amd.hsa_amd_profiling_async_copy_enable_fn(true));
  OK(amd.hsa_amd_queue_intercept_create_fn(agent, size, type, on_error, data, private_bytes, group_bytes,
                                           queue));
  OK(amd.hsa_amd_profiling_set_profiler_enabled_fn(*queue, 1));
  return amd.hsa_amd_queue_intercept_register_fn(*queue, add_signal, nullptr);
}

}  // namespace

extern "C" bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  // The runtime's table may be shorter than the header's.
  memcpy(&amd, table->amd_ext_, std::min<size_t>(sizeof amd, table->amd_ext_->version.minor_id));
  table->core_->hsa_queue_create_fn = create_queue;
  return true;
}
