// Calls functions of all four HSA tables, twice over with a restart between, and prints each call as JSON.
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ext_finalize.h>

#include <cstring>
#include <string>
#include <type_traits>

#include "check.h"

template <class T>
std::string digits(const T& value) {
  uint64_t word = 0;
  memcpy(&word, &value, sizeof value);
  return '"' + std::to_string(word) + '"';
}

// A value, and what it points to after the call if that is a scalar.
template <class T>
std::string described(T value) {
  using Target = std::remove_pointer_t<T>;
  if constexpr (std::is_same_v<T, const char*>) {
    if (value) return std::string("[\"") + value + "\"]";
  } else if constexpr (std::is_pointer_v<T> && std::is_object_v<Target>) {
    if constexpr (sizeof(Target) <= 8) {
      if (value) return "[" + digits(value) + "," + digits(*value) + "]";
    }
  }
  return "[" + digits(value) + "]";
}

template <class Result, class... Parameters>
auto printing(const char* name, Result (*function)(Parameters...)) {
  return [=](Parameters... arguments) {
    int64_t result = 0;
    if constexpr (std::is_void_v<Result>) {
      function(arguments...);
    } else {
      result = function(arguments...);
    }
    printf("[\"%s\",%s", name, std::is_void_v<Result> ? "null" : std::to_string(int32_t(result)).c_str());
    (printf(",%s", described(arguments).c_str()), ...);
    puts("]");
    return result;
  };
}
#define CALL(function) printing(#function, function)

struct Agents {
  hsa_agent_t cpu, gpu;
};

Agents find_agents() {
  Agents agents{};
  const auto sort = [](hsa_agent_t agent, void* found) {
    hsa_device_type_t type;
    OK(CALL(hsa_agent_get_info)(agent, HSA_AGENT_INFO_DEVICE, &type));
    (type == HSA_DEVICE_TYPE_CPU ? static_cast<Agents*>(found)->cpu : static_cast<Agents*>(found)->gpu) =
        agent;
    return HSA_STATUS_SUCCESS;
  };
  OK(CALL(hsa_iterate_agents)(sort, &agents));
  return agents;
}

void* allocate(hsa_agent_t agent) {
  hsa_amd_memory_pool_t pool;
  const auto take = [](hsa_amd_memory_pool_t found, void* first) {
    *static_cast<hsa_amd_memory_pool_t*>(first) = found;
    return HSA_STATUS_INFO_BREAK;
  };
  CALL(hsa_amd_agent_iterate_memory_pools)(agent, take, &pool);
  void* address;
  OK(CALL(hsa_amd_memory_pool_allocate)(pool, 4096, 0, &address));
  return address;
}

void await(hsa_signal_t signal) {
  while (CALL(hsa_signal_wait_scacquire)(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                         HSA_WAIT_STATE_BLOCKED)) {
  }
}

void copy_and_submit(Agents agents) {
  hsa_signal_t done;
  OK(CALL(hsa_signal_create)(1, 0, nullptr, &done));
  void *host = allocate(agents.cpu), *device = allocate(agents.gpu);
  OK(CALL(hsa_amd_agents_allow_access)(1, &agents.gpu, nullptr, host));
  OK(CALL(hsa_amd_memory_async_copy)(device, agents.gpu, host, agents.cpu, 4096, 0, nullptr, done));
  await(done);
  for (void* address : {host, device}) OK(CALL(hsa_amd_memory_pool_free)(address));

  hsa_queue_t* queue;
  OK(CALL(hsa_queue_create)(agents.gpu, 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue));
  // The last function of AMD's table in 5.2, and so the one that its growth has moved furthest.
  uint32_t mask;
  OK(CALL(hsa_amd_queue_cu_get_mask)(queue, 32, &mask));
  CALL(hsa_signal_store_relaxed)(done, 1);
  const uint64_t index = CALL(hsa_queue_add_write_index_screlease)(queue, 1);
  static_cast<hsa_barrier_and_packet_t*>(queue->base_address)[index] = {
      HSA_PACKET_TYPE_BARRIER_AND, 0, 0, {}, 0, done};
  CALL(hsa_signal_store_screlease)(queue->doorbell_signal, index);
  await(done);
  OK(CALL(hsa_queue_destroy)(queue));
  OK(CALL(hsa_signal_destroy)(done));
}

// ROCr has no finalizer any more, but a call that fails is traced as well. The image call fails too unless
// `start_images`, because the extension makes an HSA call of its own when it starts.
void use_extensions(hsa_agent_t gpu, bool start_images) {
  const hsa_ext_image_format_t format{HSA_EXT_IMAGE_CHANNEL_TYPE_FLOAT, HSA_EXT_IMAGE_CHANNEL_ORDER_RGBA};
  uint32_t capability = 0;
  CALL(hsa_ext_image_get_capability)(gpu, HSA_EXT_IMAGE_GEOMETRY_2D, start_images ? &format : nullptr,
                                     &capability);
  hsa_ext_program_t program{};
  CALL(hsa_ext_program_create)(HSA_MACHINE_MODEL_LARGE, HSA_PROFILE_BASE,
                               HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, "-O2", &program);
}

int main(int count, char**) {
  for (int round = 0; round < 2; round++) {
    OK(hsa_init());  // The runtime loads its tools inside this call, too late to see it.
    OK(CALL(hsa_init)());
    OK(CALL(hsa_shut_down)());
    hsa_isa_t isa{};
    OK(CALL(hsa_isa_from_name)("amdgcn-amd-amdhsa--gfx90a", &isa));
    EXPECT(CALL(hsa_isa_from_name)("no such ISA", &isa) != 0);
    const Agents agents = find_agents();
    copy_and_submit(agents);
    use_extensions(agents.gpu, count > 1);
    OK(CALL(hsa_shut_down)());
  }
}
