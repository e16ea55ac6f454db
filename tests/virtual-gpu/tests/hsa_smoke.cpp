// Exercises ROCr directly: agents, virtual memory, built-in copy and fill, barriers, fork, idling.
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <vector>

#define EXPECT(condition)                                            \
  do {                                                               \
    if (!(condition)) {                                              \
      fprintf(stderr, "line %d: %s failed\n", __LINE__, #condition); \
      exit(1);                                                       \
    }                                                                \
  } while (0)
#define HSA(call) EXPECT((call) == HSA_STATUS_SUCCESS)

static std::vector<hsa_agent_t> list_agents() {
  std::vector<hsa_agent_t> agents;
  auto add = [](hsa_agent_t agent, void* list) {
    static_cast<std::vector<hsa_agent_t>*>(list)->push_back(agent);
    return HSA_STATUS_SUCCESS;
  };
  HSA(hsa_iterate_agents(add, &agents));
  return agents;
}

static hsa_amd_memory_pool_t first_pool(hsa_agent_t agent) {
  hsa_amd_memory_pool_t pool;
  auto take = [](hsa_amd_memory_pool_t found, void* out) {
    *static_cast<hsa_amd_memory_pool_t*>(out) = found;
    return HSA_STATUS_INFO_BREAK;
  };
  EXPECT(hsa_amd_agent_iterate_memory_pools(agent, take, &pool) == HSA_STATUS_INFO_BREAK);
  return pool;
}

static void fill_and_copy(hsa_agent_t gpu) {
  char* device;
  HSA(hsa_amd_memory_pool_allocate(first_pool(gpu), 8192, 0, reinterpret_cast<void**>(&device)));
  HSA(hsa_amd_memory_fill(device, 0x04030201, 1024));
  HSA(hsa_memory_copy(device + 4096, device + 1, 4));  // source and target aligned differently
  uint32_t word;
  HSA(hsa_memory_copy(&word, device + 4096, 4));
  EXPECT(word == 0x01040302);
  HSA(hsa_amd_memory_pool_free(device));
}

// Two buffers mapped side by side: the CPU writes one, the GPU copies it to the other.
static void virtual_memory(hsa_agent_t cpu, hsa_agent_t gpu) {
  const size_t size = 2 << 20;
  char* base;
  hsa_amd_vmem_alloc_handle_t handles[2];
  HSA(hsa_amd_vmem_address_reserve(reinterpret_cast<void**>(&base), 2 * size, 0, 0));
  for (int i : {0, 1}) {
    const hsa_amd_memory_access_desc_t access[] = {{HSA_ACCESS_PERMISSION_RW, gpu},
                                                   {HSA_ACCESS_PERMISSION_RW, cpu}};
    HSA(hsa_amd_vmem_handle_create(first_pool(gpu), size, MEMORY_TYPE_NONE, 0, &handles[i]));
    HSA(hsa_amd_vmem_map(base + i * size, size, 0, handles[i], 0));
    HSA(hsa_amd_vmem_set_access(base + i * size, size, access, 2));
  }
  base[size - 1] = 42;
  hsa_signal_t done;
  HSA(hsa_signal_create(1, 0, nullptr, &done));
  HSA(hsa_amd_memory_async_copy(base + size, gpu, base, gpu, size, 0, nullptr, done));
  hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
  EXPECT(base[2 * size - 1] == 42);
  HSA(hsa_signal_destroy(done));
  for (int i : {0, 1}) {
    HSA(hsa_amd_vmem_unmap(base + i * size, size));
    HSA(hsa_amd_vmem_handle_release(handles[i]));
  }
  HSA(hsa_amd_vmem_address_free(base, 2 * size));
}

// A barrier holds its queue, cheaply, until one (or) or both (and) of its signals reach zero.
static void barrier(hsa_agent_t gpu, hsa_packet_type_t type) {
  hsa_queue_t* queue;
  HSA(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue));
  hsa_signal_t a, b, done;
  for (hsa_signal_t* signal : {&a, &b, &done}) HSA(hsa_signal_create(1, 0, nullptr, signal));
  *static_cast<hsa_barrier_and_packet_t*>(queue->base_address) = {uint16_t(type), 0, 0, {a, b}, 0, done};
  hsa_signal_store_screlease(queue->doorbell_signal, hsa_queue_add_write_index_screlease(queue, 1));

  if (type == HSA_PACKET_TYPE_BARRIER_AND) hsa_signal_store_screlease(a, 0);
  const clock_t before = clock();
  usleep(500'000);
  const double load = double(clock() - before) / CLOCKS_PER_SEC / 0.5;
  printf("CPU load while blocked: %.1f%%\n", 100 * load);
  EXPECT(load < 0.2 && hsa_signal_load_scacquire(done) == 1);
  hsa_signal_store_screlease(b, 0);
  hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED);
  HSA(hsa_queue_destroy(queue));
  for (hsa_signal_t signal : {a, b, done}) HSA(hsa_signal_destroy(signal));
}

static void restart() {
  HSA(hsa_init());
  fill_and_copy(list_agents().back());
  HSA(hsa_shut_down());
}

int main() {
  HSA(hsa_init());
  const auto agents = list_agents();
  for (hsa_agent_t agent : agents) {
    char name[64];
    HSA(hsa_agent_get_info(agent, HSA_AGENT_INFO_NAME, name));
    printf("HSA device: %s\n", name);
  }
  EXPECT(agents.size() > 1);
  fill_and_copy(agents.back());
  virtual_memory(agents.front(), agents.back());
  barrier(agents.back(), HSA_PACKET_TYPE_BARRIER_AND);
  barrier(agents.back(), HSA_PACKET_TYPE_BARRIER_OR);
  HSA(hsa_shut_down());
  restart();

  fflush(stdout);
  if (fork() == 0) {
    restart();
    return 0;
  }
  int status;
  EXPECT(wait(&status) > 0 && status == 0);
  puts("hsa_smoke: ok");
}
