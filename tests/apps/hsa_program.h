// A running HSA runtime with one kernel, from the code object that CODE_OBJECT names.
#pragma once

#include <fcntl.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <cstring>
#include <vector>

#include "check.h"

inline hsa_signal_t new_signal(hsa_signal_value_t value = 1) {
  hsa_signal_t signal;
  OK(hsa_signal_create(value, 0, nullptr, &signal));
  return signal;
}

inline void await(hsa_signal_t signal, hsa_signal_value_t value = 0) {
  while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, value + 1, UINT64_MAX,
                                   HSA_WAIT_STATE_BLOCKED) > value) {
  }
}

template <class Packet>
void write_packet(hsa_queue_t* queue, uint64_t index, const Packet& packet) {
  static_assert(sizeof packet == 64);
  auto* slot = static_cast<uint32_t*>(queue->base_address) + 16 * (index % queue->size);
  uint32_t words[16];
  memcpy(words, &packet, sizeof words);
  memcpy(slot + 1, words + 1, 60);
  __atomic_store_n(slot, words[0], __ATOMIC_RELEASE);
}

// The queue must have room.
template <class Packet>
void submit(hsa_queue_t* queue, const Packet& packet) {
  const uint64_t index = hsa_queue_add_write_index_screlease(queue, 1);
  EXPECT(index - hsa_queue_load_read_index_scacquire(queue) < queue->size);
  write_packet(queue, index, packet);
  hsa_signal_store_screlease(queue->doorbell_signal, index);
}

inline hsa_barrier_and_packet_t barrier_packet(hsa_signal_t after, hsa_signal_t done) {
  return {HSA_PACKET_TYPE_BARRIER_AND | 1 << 8, 0, 0, {after}, 0, done};
}

inline void barrier(hsa_queue_t* queue, hsa_signal_t after, hsa_signal_t done = {}) {
  submit(queue, barrier_packet(after, done));
}

struct HsaProgram {
  static constexpr size_t kBytes = 1 << 16;
  hsa_agent_t cpu, gpu;
  uint64_t kernel;
  char *host, *device;

  HsaProgram() {
    OK(hsa_init());
    std::vector<hsa_agent_t> agents;
    const auto add = [](hsa_agent_t agent, void* list) {
      static_cast<std::vector<hsa_agent_t>*>(list)->push_back(agent);
      return HSA_STATUS_SUCCESS;
    };
    OK(hsa_iterate_agents(add, &agents));
    cpu = agents.front();
    gpu = agents.back();
    host = allocate(cpu);
    device = allocate(gpu);
    load_kernel();
  }

  hsa_queue_t* new_queue(uint32_t size = 1024) const {
    hsa_queue_t* queue;
    OK(hsa_queue_create(gpu, size, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue));
    return queue;
  }

  hsa_kernel_dispatch_packet_t kernel_packet(hsa_signal_t done, uint32_t grid) const {
    constexpr uint16_t kHeader = HSA_PACKET_TYPE_KERNEL_DISPATCH | 1 << 8;
    hsa_kernel_dispatch_packet_t packet{};
    packet.header = kHeader;
    packet.setup = packet.workgroup_size_x = packet.workgroup_size_y = packet.workgroup_size_z = 1;
    packet.grid_size_x = grid;
    packet.grid_size_y = packet.grid_size_z = 1;
    packet.kernel_object = kernel;
    packet.kernarg_address = host;
    packet.completion_signal = done;
    return packet;
  }

  void launch(hsa_queue_t* queue, hsa_signal_t done = {}, uint32_t grid = 1) const {
    submit(queue, kernel_packet(done, grid));
  }

  void upload(hsa_signal_t done, hsa_signal_t after = {}, size_t bytes = kBytes) const {
    OK(hsa_amd_memory_async_copy(device, gpu, host, cpu, bytes, after.handle != 0,
                                 after.handle ? &after : nullptr, done));
  }

 private:
  char* allocate(hsa_agent_t agent) const {
    hsa_amd_memory_pool_t pool;
    const auto take = [](hsa_amd_memory_pool_t found, void* first) {
      *static_cast<hsa_amd_memory_pool_t*>(first) = found;
      return HSA_STATUS_INFO_BREAK;
    };
    hsa_amd_agent_iterate_memory_pools(agent, take, &pool);
    void* memory;
    OK(hsa_amd_memory_pool_allocate(pool, kBytes, 0, &memory));
    OK(hsa_amd_agents_allow_access(1, &gpu, nullptr, memory));
    return static_cast<char*>(memory);
  }

  void load_kernel() {
    hsa_code_object_reader_t reader;
    hsa_executable_t executable;
    hsa_executable_symbol_t symbol;
    OK(hsa_code_object_reader_create_from_file(open(getenv("CODE_OBJECT"), O_RDONLY), &reader));
    OK(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, "", &executable));
    OK(hsa_executable_load_agent_code_object(executable, gpu, reader, "", nullptr));
    OK(hsa_executable_freeze(executable, ""));
    OK(hsa_executable_get_symbol_by_name(executable, "idle.kd", &gpu, &symbol));
    OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel));
  }
};
