// A minimal HSA_TOOLS_LIB tracer. Prints what the runtime reports, as JSON lines, to PROBE_LOG.
#define AMD_INTERNAL_BUILD  // makes hsa_api_trace.h include its siblings by their plain names
#include <hsa/hsa_api_trace.h>

#include <cstdio>
#include <cstdlib>

#include "../../apps/kernels_to_log.h"

namespace {

CoreApiTable core;
AmdExtTable amd;
FILE* out;

// An operation whose completion signal was swapped for one of ours.
struct Pending {
  hsa_agent_t agent;
  hsa_signal_t ours, theirs;
  uint64_t kernel_object, bytes;  // kernel_object is 0 for a copy
};

bool on_complete(hsa_signal_value_t, void* data) {
  auto* op = static_cast<Pending*>(data);
  hsa_amd_profiling_dispatch_time_t kernel{};
  hsa_amd_profiling_async_copy_time_t copy{};
  if (op->kernel_object) {
    amd.hsa_amd_profiling_get_dispatch_time_fn(op->agent, op->ours, &kernel);
    fprintf(out, "{\"op\":\"dispatch\",\"kernel_object\":%lu,\"start\":%lu,\"end\":%lu}\n", op->kernel_object,
            kernel.start, kernel.end);
  } else {
    amd.hsa_amd_profiling_get_async_copy_time_fn(op->ours, &copy);
    fprintf(out, "{\"op\":\"copy\",\"bytes\":%lu,\"start\":%lu,\"end\":%lu}\n", op->bytes, copy.start,
            copy.end);
  }
  if (op->theirs.handle) core.hsa_signal_subtract_screlease_fn(op->theirs, 1);
  // A tool with a pool of signals resets each for its next use.
  if (getenv("PROBE_RESETS_SIGNALS"))
    core.hsa_signal_silent_store_relaxed_fn(op->ours, 1);
  else
    core.hsa_signal_destroy_fn(op->ours);
  if (op->kernel_object) kernels_to_log--;
  delete op;
  return false;
}

hsa_signal_t watch(Pending operation) {
  if (operation.kernel_object) kernels_to_log++;
  core.hsa_signal_create_fn(1, 0, nullptr, &operation.ours);
  amd.hsa_amd_signal_async_handler_fn(operation.ours, HSA_SIGNAL_CONDITION_LT, 1, on_complete,
                                      new Pending(operation));
  return operation.ours;
}

void on_packets(const void* packets, uint64_t count, uint64_t, void* agent,
                hsa_amd_queue_intercept_packet_writer write) {
  for (uint64_t i = 0; i < count; i++) {
    auto packet = static_cast<const hsa_kernel_dispatch_packet_t*>(packets)[i];
    if ((packet.header & 0xff) == HSA_PACKET_TYPE_KERNEL_DISPATCH)
      packet.completion_signal =
          watch({{uint64_t(agent)}, {}, packet.completion_signal, packet.kernel_object, 0});
    write(&packet, 1);
  }
}

hsa_status_t queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                          void (*on_error)(hsa_status_t, hsa_queue_t*, void*), void* data,
                          uint32_t private_bytes, uint32_t group_bytes, hsa_queue_t** queue) {
  hsa_status_t status = amd.hsa_amd_queue_intercept_create_fn(agent, size, type, on_error, data,
                                                              private_bytes, group_bytes, queue);
  if (status != HSA_STATUS_SUCCESS) return status;
  amd.hsa_amd_profiling_set_profiler_enabled_fn(*queue, 1);
  amd.hsa_amd_profiling_async_copy_enable_fn(true);
  return amd.hsa_amd_queue_intercept_register_fn(*queue, on_packets, (void*)agent.handle);
}

hsa_status_t async_copy(void* to, hsa_agent_t to_agent, const void* from, hsa_agent_t from_agent,
                        size_t bytes, uint32_t count, const hsa_signal_t* after, hsa_signal_t done) {
  return amd.hsa_amd_memory_async_copy_fn(to, to_agent, from, from_agent, bytes, count, after,
                                          watch({{}, {}, done, 0, bytes}));
}

hsa_status_t copy_on_engine(void* to, hsa_agent_t to_agent, const void* from, hsa_agent_t from_agent,
                            size_t bytes, uint32_t count, const hsa_signal_t* after, hsa_signal_t done,
                            hsa_amd_sdma_engine_id_t engine, bool force) {
  return amd.hsa_amd_memory_async_copy_on_engine_fn(to, to_agent, from, from_agent, bytes, count, after,
                                                    watch({{}, {}, done, 0, bytes}), engine, force);
}

hsa_status_t on_scratch(hsa_amd_tool_event_t event) {
  if (event.none->kind == HSA_AMD_TOOL_EVENT_SCRATCH_ALLOC_END)
    fprintf(out, "{\"op\":\"scratch_alloc\",\"bytes\":%zu}\n", event.scratch_alloc_end->size);
  else
    fprintf(out, "{\"op\":\"scratch_free\"}\n");
  return HSA_STATUS_SUCCESS;
}

}  // namespace

extern "C" bool OnLoad(HsaApiTable* table, uint64_t, uint64_t, const char* const*) {
  out = getenv("PROBE_LOG") ? fopen(getenv("PROBE_LOG"), "w") : stderr;
  core = *table->core_;
  amd = *table->amd_ext_;
  log_all_before_the_end(*table->core_);
  table->core_->hsa_queue_create_fn = queue_create;
  table->amd_ext_->hsa_amd_memory_async_copy_fn = async_copy;
  table->amd_ext_->hsa_amd_memory_async_copy_on_engine_fn = copy_on_engine;
  table->tools_->hsa_amd_tool_scratch_event_alloc_end_fn = on_scratch;
  table->tools_->hsa_amd_tool_scratch_event_free_end_fn = on_scratch;
  return out != nullptr;
}
