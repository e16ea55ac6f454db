// Allocates and frees in every way that HSA has, on every agent. Prints, for each record that this should
// give: the operation, the node (-1 if unknown), the size, the address, and the times around the call.
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <cinttypes>
#include <vector>

#include "check.h"

template <class Handle>
hsa_status_t collect(Handle handle, void* list) {
  static_cast<std::vector<Handle>*>(list)->push_back(handle);
  return HSA_STATUS_SUCCESS;
}

// `perform` gives the address.
template <class Perform>
void report(const char* operation, int node, size_t bytes, Perform perform) {
  const uint64_t before = now_ns(), address = uint64_t(perform()), after = now_ns();
  printf("%s %d %zu 0x%016" PRIx64 " %" PRIu64 " %" PRIu64 "\n", operation, node, bytes, address, before,
         after);
}

void use_pool(hsa_amd_memory_pool_t pool, int node) {
  const size_t bytes = 12345 + node, too_many = size_t(1) << 50;
  void* address;
  report("ALLOCATE", node, bytes, [&] {
    OK(hsa_amd_memory_pool_allocate(pool, bytes, 0, &address));
    return address;
  });
  report("ALLOCATE", node, too_many, [&] {
    void* stale = address;
    EXPECT(hsa_amd_memory_pool_allocate(pool, too_many, 0, &stale) != 0);
    return 0;
  });
  report("FREE", node, bytes, [&] {
    OK(hsa_amd_memory_pool_free(address));
    return address;
  });
}

void use_region(hsa_region_t region, int node) {
  void* address;
  report("ALLOCATE", node, 8192, [&] {
    OK(hsa_memory_allocate(region, 8192, &address));
    return address;
  });
  report("ALLOCATE", node, 8192, [&] {
    EXPECT(hsa_memory_allocate(region, 8192, nullptr) != 0);
    return 0;
  });
  report("FREE", node, 8192, [&] {
    OK(hsa_memory_free(address));
    return address;
  });
}

void use_virtual_memory(hsa_amd_memory_pool_t pool, int node) {
  const size_t bytes = 2 << 20;
  hsa_amd_vmem_alloc_handle_t handle;
  report("VMEM_ALLOCATE", node, bytes, [&] {
    OK(hsa_amd_vmem_handle_create(pool, bytes, MEMORY_TYPE_NONE, 0, &handle));
    return handle.handle;
  });
  report("VMEM_FREE", node, bytes, [&] {
    OK(hsa_amd_vmem_handle_release(handle));
    return handle.handle;
  });
}

void use_agent(hsa_agent_t agent) {
  int node;
  OK(hsa_agent_get_info(agent, hsa_agent_info_t(HSA_AMD_AGENT_INFO_DRIVER_NODE_ID), &node));
  std::vector<hsa_amd_memory_pool_t> pools;
  OK(hsa_amd_agent_iterate_memory_pools(agent, collect, &pools));
  use_pool(pools.front(), node);
  if (node > 0) use_virtual_memory(pools.front(), node);

  std::vector<hsa_region_t> regions;
  OK(hsa_agent_iterate_regions(agent, collect, &regions));
  // Only the first GPU lists regions of its own. After them, each lists the host's.
  if (node <= 1) use_region(regions.front(), node);
  if (node > 0) use_region(regions.back(), 0);
}

int main() {
  for (int round = 0; round < 2; round++) {
    OK(hsa_init());
    std::vector<hsa_agent_t> agents;
    OK(hsa_iterate_agents(collect, &agents));
    for (hsa_agent_t agent : agents) use_agent(agent);
    report("FREE", -1, 0, [] {
      OK(hsa_memory_free(nullptr));
      return 0;
    });
    OK(hsa_shut_down());
  }
}
