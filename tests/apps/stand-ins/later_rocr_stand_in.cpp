// A stand-in for ROCr after 7.2, which cannot be installed. It is a layer over the real runtime: it hands
// tools a longer table, and builds the new calls and the vendor dispatch packet from the real ones.
//
// LATER_QUEUES says how hsa_queue_create's callers, such as HIP, get their queues instead: `described`,
// `counted`, or `unknown` for a way that no table has.
#define AMD_INTERNAL_BUILD  // makes hsa_api_trace.h include its siblings by their plain names
#include <dlfcn.h>
#include <hsa/hsa_api_trace.h>
#include <link.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "later_rocr.h"

namespace {

constexpr int kCountedSlot = 76, kBatchSlot = 78, kCreateSlot = 86;

CoreApiTable core;
AmdExtTable amd;
HsaApiTable root;
struct {
  ApiTableVersion version;
  void* slots[93];
} later;

// Does what later hardware does with a vendor dispatch packet.
void lower(const void* packets, uint64_t count, uint64_t, void*,
           hsa_amd_queue_intercept_packet_writer write) {
  hsa_kernel_dispatch_packet_t lowered[1024];
  if (count > std::size(lowered)) abort();
  memcpy(lowered, packets, 64 * count);
  for (uint64_t index = 0; index < count; index++) {
    const auto& vendor = static_cast<const VendorDispatch*>(packets)[index];
    if ((vendor.header & 0xff) != 0 || vendor.format != 3) continue;
    hsa_kernel_dispatch_packet_t& packet = lowered[index];
    packet.header |= HSA_PACKET_TYPE_KERNEL_DISPATCH;
    packet.setup = vendor.setup;
    packet.grid_size_x = vendor.clusters_x * vendor.cluster_size[0] * vendor.workgroup[0];
    packet.grid_size_y = vendor.clusters_y * vendor.cluster_size[1] * vendor.workgroup[1];
    packet.grid_size_z = vendor.clusters_z * vendor.cluster_size[2] * vendor.workgroup[2];
  }
  write(lowered, count);
}

hsa_status_t make_queue(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type, QueueCallback callback,
                        void* data, uint32_t private_bytes, uint32_t group_bytes, hsa_queue_t** queue) {
  const hsa_status_t status = amd.hsa_amd_queue_intercept_create_fn(agent, size, type, callback, data,
                                                                    private_bytes, group_bytes, queue);
  return status ? status : amd.hsa_amd_queue_intercept_register_fn(*queue, lower, nullptr);
}

hsa_status_t create(hsa_agent_t agent, QueueDescription* all, uint32_t count) {
  for (QueueDescription* one = all; one < all + count; one++) {
    if (one->version == 0 || one->engine > 1) return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    if (const hsa_status_t status = make_queue(agent, one->bytes / 64, one->type, one->callback, one->data,
                                               one->private_bytes, UINT32_MAX, &one->queue))
      return status;
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t acquire(hsa_agent_t agent, uint32_t type, uint32_t, QueueCallback callback, void* data, uint64_t,
                     hsa_queue_t** queue) {
  return core.hsa_queue_create_fn(agent, 16384, type, callback, data, UINT32_MAX, UINT32_MAX, queue);
}

// An entry that joins several copies counts its signal down once.
hsa_status_t copy_joined(const BatchCopy& all, uint32_t waits, const hsa_signal_t* after) {
  core.hsa_signal_add_relaxed_fn(all.done, all.entries - 1);
  for (uint16_t index = 0; index < all.entries; index++) {
    if (const hsa_status_t status = amd.hsa_amd_memory_async_copy_fn(
            static_cast<void**>(all.to)[index], reinterpret_cast<hsa_agent_t*>(all.to_agent.handle)[index],
            static_cast<void* const*>(all.from)[index], all.from_agent,
            reinterpret_cast<uint64_t*>(all.bytes)[index], waits, after, all.done))
      return status;
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t copy_batch(const BatchCopy* all, uint32_t count, uint32_t waits, const hsa_signal_t* after) {
  for (const BatchCopy* one = all; one < all + count; one++) {
    if (const hsa_status_t status = one->entries ? copy_joined(*one, waits, after)
                                                 : amd.hsa_amd_memory_async_copy_fn(
                                                       one->to, one->to_agent, one->from, one->from_agent,
                                                       one->bytes, waits, after, one->done))
      return status;
  }
  return HSA_STATUS_SUCCESS;
}

hsa_status_t create_the_later_way(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                  QueueCallback callback, void* data, uint32_t private_bytes,
                                  uint32_t group_bytes, hsa_queue_t** queue) {
  const std::string way = getenv("LATER_QUEUES");
  if (way == "counted") return hsa_amd_counted_queue_acquire(agent, type, 1, callback, data, 0, queue);
  if (way == "unknown")
    return core.hsa_queue_create_fn(agent, size, type, callback, data, private_bytes, group_bytes, queue);
  QueueDescription description{1, 0, 0, size * 64, 1, callback, data, nullptr, nullptr, type, private_bytes};
  const hsa_status_t status = hsa_amd_queue_create(agent, &description, 1);
  *queue = description.queue;
  return status;
}

template <class Function>
Function* in_slot(int slot, Function&) {
  return reinterpret_cast<Function*>(later.slots[slot]);
}

// The tracer's function of this name, if it is preloaded.
template <class Function>
Function* of_tool(const char* name) {
  void* priority = dlsym(RTLD_DEFAULT, "HSA_AMD_TOOL_PRIORITY");
  Dl_info tool;
  if (!priority || !dladdr(priority, &tool)) return nullptr;
  return reinterpret_cast<Function*>(dlsym(dlopen(tool.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name));
}

}  // namespace

hsa_status_t hsa_amd_queue_create(hsa_agent_t agent, QueueDescription* all, uint32_t count) {
  return in_slot(kCreateSlot, create)(agent, all, count);
}

hsa_status_t hsa_amd_counted_queue_acquire(hsa_agent_t agent, uint32_t type, uint32_t priority,
                                           QueueCallback callback, void* data, uint64_t flags,
                                           hsa_queue_t** queue) {
  return in_slot(kCountedSlot, acquire)(agent, type, priority, callback, data, flags, queue);
}

hsa_status_t hsa_amd_memory_async_batch_copy(const BatchCopy* all, uint32_t count, uint32_t waits,
                                             const hsa_signal_t* after) {
  return in_slot(kBatchSlot, copy_batch)(all, count, waits, after);
}

hsa_status_t hsa_amd_enable_high_precision_timestamps() {
  if (getenv("LATER_PRINTS")) puts("high precision");
  return HSA_STATUS_SUCCESS;
}

// The real runtime looks for tools with this. It must find none, and load only us, from HSA_TOOLS_LIB.
extern "C" int dl_iterate_phdr(int (*visit)(dl_phdr_info*, size_t, void*), void* data) {
  Dl_info caller;
  if (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libhsa-runtime64")) return 0;
  return reinterpret_cast<decltype(&dl_iterate_phdr)>(dlsym(RTLD_NEXT, "dl_iterate_phdr"))(visit, data);
}

extern "C" bool OnLoad(HsaApiTable* real, uint64_t version, uint64_t failed, const char* const* names) {
  const size_t real_bytes = real->amd_ext_->version.minor_id;
  core = *real->core_;
  amd = *real->amd_ext_;
  memcpy(&later, real->amd_ext_, real_bytes);
  later.version.minor_id = sizeof later;
  later.slots[kCountedSlot] = reinterpret_cast<void*>(acquire);
  later.slots[kBatchSlot] = reinterpret_cast<void*>(copy_batch);
  later.slots[kCreateSlot] = reinterpret_cast<void*>(create);
  root = *real;
  root.amd_ext_ = reinterpret_cast<AmdExtTable*>(&later);
  root.amd_ext_->hsa_amd_queue_intercept_create_fn = make_queue;

  if (auto* load = of_tool<decltype(OnLoad)>("OnLoad")) load(&root, version, failed, names);
  // The real runtime's exports go through its own table.
  memcpy(&real->amd_ext_->version + 1, later.slots, real_bytes - sizeof later.version);
  if (getenv("LATER_QUEUES")) real->core_->hsa_queue_create_fn = create_the_later_way;
  return true;
}

extern "C" void OnUnload() {
  if (auto* unload = of_tool<void()>("OnUnload")) unload();
}
