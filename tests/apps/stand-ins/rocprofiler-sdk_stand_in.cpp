// A stand-in for rocprofiler-sdk while a profile is active, as under torch.profiler. It appends the times
// that it measures to SDK_LOG, as lines of JSON.
//
// Like the real one, it has two modes. By default, queues are plain and their write index is its own until a
// hardware doorbell rings. ROCPROFILER_QUEUE_INTERPOSITION=0 gives intercept queues, on which it takes each
// kernel's signal and fires that from a barrier. In both, it never destroys a queue.
//
// It must be named in HSA_TOOLS_LIB. Debian's ROCr makes no handshake, so OnLoad makes it in its place,
// through the real register library. With SDK_WITHOUT_HANDSHAKE it takes the table there and then, as older
// tools do.
#define AMD_INTERNAL_BUILD  // makes hsa_api_trace.h include its siblings by their plain names
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa_api_trace.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "../kernels_to_log.h"

extern "C" int rocprofiler_register_library_api_table(const char*, uint32_t (*)(), uint32_t, void**, uint64_t,
                                                      uint64_t*);

namespace {

using QueueCallback = void (*)(hsa_status_t, hsa_queue_t*, void*);

CoreApiTable core;
AmdExtTable amd;
FILE* log_file;

struct Work {
  hsa_agent_t agent;  // none for a copy
  hsa_signal_t ours, theirs;
};

bool on_end(hsa_signal_value_t, void* data) {
  const auto* work = static_cast<Work*>(data);
  hsa_amd_profiling_dispatch_time_t kernel{};
  hsa_amd_profiling_async_copy_time_t copy{};
  if (work->agent.handle)
    amd.hsa_amd_profiling_get_dispatch_time_fn(work->agent, work->ours, &kernel);
  else
    amd.hsa_amd_profiling_get_async_copy_time_fn(work->ours, &copy);
  fprintf(log_file, "{\"start\":%lu,\"end\":%lu}\n", kernel.start + copy.start, kernel.end + copy.end);
  if (work->theirs.handle) core.hsa_signal_subtract_screlease_fn(work->theirs, 1);
  core.hsa_signal_destroy_fn(work->ours);
  if (work->agent.handle) kernels_to_log--;
  delete work;
  return false;
}

hsa_signal_t watch(hsa_signal_t ours, hsa_signal_value_t last_value, hsa_agent_t agent, hsa_signal_t theirs) {
  amd.hsa_amd_signal_async_handler_fn(ours, HSA_SIGNAL_CONDITION_EQ, last_value, on_end,
                                      new Work{agent, ours, theirs});
  return ours;
}

hsa_signal_t new_signal(hsa_signal_value_t value) {
  hsa_signal_t signal;
  core.hsa_signal_create_fn(value, 0, nullptr, &signal);
  return signal;
}

void on_packets(const void* packets, uint64_t count, uint64_t, void* agent,
                hsa_amd_queue_intercept_packet_writer write) {
  const auto* first = static_cast<const hsa_kernel_dispatch_packet_t*>(packets);
  std::vector<hsa_kernel_dispatch_packet_t> all;
  for (const auto* packet = first; packet < first + count; packet++) {
    all.push_back(*packet);
    if (uint8_t(packet->header) != HSA_PACKET_TYPE_KERNEL_DISPATCH) continue;
    kernels_to_log++;
    all.back().completion_signal = watch(new_signal(0), -1, {uintptr_t(agent)}, {});
    if (!packet->completion_signal.handle) continue;
    all.emplace_back().header = HSA_PACKET_TYPE_BARRIER_AND | 1 << HSA_PACKET_HEADER_BARRIER;
    all.back().completion_signal = packet->completion_signal;
  }
  write(all.data(), all.size());
}

hsa_status_t create_intercepted(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                QueueCallback callback, void* data, uint32_t private_bytes,
                                uint32_t group_bytes, hsa_queue_t** queue) {
  if (const hsa_status_t status = amd.hsa_amd_queue_intercept_create_fn(agent, size, type, callback, data,
                                                                        private_bytes, group_bytes, queue))
    return status;
  amd.hsa_amd_profiling_set_profiler_enabled_fn(*queue, 1);
  return amd.hsa_amd_queue_intercept_register_fn(*queue, on_packets, reinterpret_cast<void*>(agent.handle));
}

template <auto kCopy, class... More>
hsa_status_t copy(void* to, hsa_agent_t to_agent, const void* from, hsa_agent_t from_agent, size_t bytes,
                  uint32_t waits, const hsa_signal_t* after, hsa_signal_t done, More... more) {
  const hsa_signal_t ours = new_signal(1);
  const hsa_status_t status =
      (amd.*kCopy)(to, to_agent, from, from_agent, bytes, waits, after, ours, more...);
  if (status == HSA_STATUS_SUCCESS) watch(ours, 0, {}, done);
  return status;
}

std::mutex indexes_mutex;
auto* const write_indexes = new std::map<const void*, uint64_t>;

uint64_t add_privately(const hsa_queue_t* queue, uint64_t count) {
  const std::lock_guard lock(indexes_mutex);
  uint64_t& index = (*write_indexes)[queue];
  index += count;
  return index - count;
}

void ring(hsa_signal_t signal, hsa_signal_value_t value) {
  const auto& doorbell = *reinterpret_cast<const amd_signal_t*>(signal.handle);
  if (doorbell.kind == AMD_SIGNAL_KIND_DOORBELL) {
    const auto* queue = reinterpret_cast<const hsa_queue_t*>(doorbell.queue_ptr);
    if (const uint64_t index = add_privately(queue, 0))
      core.hsa_queue_store_write_index_screlease_fn(queue, index);
  }
  core.hsa_signal_store_screlease_fn(signal, value);
}

void take(HsaApiTable& table) {
  log_file = fopen(getenv("SDK_LOG"), "a");
  setlinebuf(log_file);
  core = *table.core_;
  amd = *table.amd_ext_;
  log_all_before_the_end(*table.core_);
  amd.hsa_amd_profiling_async_copy_enable_fn(true);
  table.amd_ext_->hsa_amd_memory_async_copy_fn = copy<&AmdExtTable::hsa_amd_memory_async_copy_fn>;
  table.amd_ext_->hsa_amd_memory_async_copy_on_engine_fn =
      copy<&AmdExtTable::hsa_amd_memory_async_copy_on_engine_fn>;
  table.core_->hsa_queue_destroy_fn = [](hsa_queue_t*) { return HSA_STATUS_SUCCESS; };
  // As a program does in its own process. A value given at exec would be replaced.
  if (getenv("SDK_INSISTS")) setenv("ROCPROFILER_QUEUE_INTERPOSITION", "1", 1);
  const char* interposes = getenv("ROCPROFILER_QUEUE_INTERPOSITION");
  if (interposes && !strcmp(interposes, "0")) {
    table.core_->hsa_queue_create_fn = create_intercepted;
    return;
  }
  table.core_->hsa_queue_create_fn = [](auto... arguments) { return core.hsa_queue_create_fn(arguments...); };
  table.core_->hsa_queue_add_write_index_screlease_fn = add_privately;
  table.core_->hsa_signal_store_screlease_fn = ring;
}

}  // namespace

// The register library hands its tables to whoever has these four.
extern "C" void* rocprofiler_configure(uint32_t, const char*, uint32_t, void*) { return nullptr; }
extern "C" int rocprofiler_attach() { return 0; }
extern "C" int rocprofiler_detach() { return 0; }
extern "C" int rocprofiler_set_api_table(const char* name, uint64_t, uint64_t, void** tables, uint64_t) {
  if (!strcmp(name, "hsa")) take(*static_cast<HsaApiTable*>(tables[0]));
  return 0;
}

extern "C" bool OnLoad(void* table, uint64_t, uint64_t, const char* const*) {
  uint64_t id;
  if (!getenv("SDK_WITHOUT_HANDSHAKE"))
    return rocprofiler_register_library_api_table("hsa", nullptr, 11800, &table, 1, &id) == 0;
  take(*static_cast<HsaApiTable*>(table));
  return true;
}
