// What ROCr adds after 7.2, declared apart from the tracer's own account of it.
#pragma once

#include <hsa/hsa.h>

using QueueCallback = void (*)(hsa_status_t, hsa_queue_t*, void*);

struct QueueDescription {
  uint16_t version, flags;
  uint8_t engine;
  uint32_t bytes, priority;
  QueueCallback callback;
  void* data;
  hsa_queue_t* queue;
  const uint32_t* cu_mask;
  uint32_t type, private_bytes, cu_mask_count;
  uint8_t rest[36];
};
static_assert(sizeof(QueueDescription) == 96);

struct VendorDispatch {
  uint16_t header;
  uint8_t format, setup;
  uint16_t workgroup[3], reserved;
  uint32_t clusters_x;
  uint16_t clusters_y, clusters_z;
  uint8_t cluster_size[3], hint;
  uint32_t private_bytes, group_bytes;
  uint64_t kernel_object;
  void* arguments;
  hsa_signal_t after, done;
};

struct BatchCopy {
  uint16_t version, type, entries, traffic_class;
  hsa_signal_t done;
  const void* from;
  hsa_agent_t from_agent, to_agent;
  void* to;
  uint64_t bytes;
  uint8_t rest[72];
};
static_assert(sizeof(BatchCopy) == 128);

extern "C" {
hsa_status_t hsa_amd_enable_high_precision_timestamps();
hsa_status_t hsa_amd_queue_create(hsa_agent_t, QueueDescription*, uint32_t count);
hsa_status_t hsa_amd_counted_queue_acquire(hsa_agent_t, uint32_t type, uint32_t priority, QueueCallback,
                                           void* data, uint64_t flags, hsa_queue_t**);
hsa_status_t hsa_amd_memory_async_batch_copy(const BatchCopy*, uint32_t count, uint32_t waits,
                                             const hsa_signal_t* after);
}
