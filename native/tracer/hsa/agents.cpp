#include "tracer/hsa/agents.h"

#include <cstdlib>

#include "tracer/core/thread.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa::agents {
namespace {

constexpr uint32_t kInfoName = 0, kInfoProductName = 0xa009, kInfoUuid = 0xa011;

// The 32-bit attributes that are also columns of agent_info.
constexpr struct {
  const char* name;
  uint32_t attribute;
} kProperties[] = {{"wave_front_size", 6},
                   {"device_id", 0xa000},
                   {"cu_count", 0xa002},
                   {"max_engine_clk", 0xa003},
                   {"location_id", 0xa006},
                   {"max_waves_per_cu", 0xa00a},
                   {"simd_per_cu", 0xa00b},
                   {"num_shader_banks", 0xa00c},
                   {"simd_arrays_per_engine", 0xa00d},
                   {"domain", 0xa00f},
                   {"family_id", 0xa107},
                   {"fw_version", 0xa108},
                   {"sdma_fw_version", 0xa109},
                   {"num_sdma_engines", 0xa10a},
                   {"num_sdma_xgmi_engines", 0xa10b},
                   {"num_xcc", 0xa111},
                   {"gpu_id", 0xa112}};

std::string text_of(Handle agent, uint32_t attribute) {
  char text[64 + 1] = {};
  call(op::hsa_agent_get_info, agent, attribute, text);
  return text;
}

std::string properties_of(Handle agent) {
  std::string lines;
  for (const auto& [name, attribute] : kProperties) {
    uint32_t value = 0;
    if (call(op::hsa_agent_get_info, agent, attribute, &value) != kSuccess) continue;
    lines += name + (" " + std::to_string(value)) + "\n";
  }
  return lines;
}

}  // namespace

std::string name_of(Handle agent) { return text_of(agent, kInfoName); }

void report() {
  const char* choice = getenv("HIP_VISIBLE_DEVICES");
  if (!choice) choice = getenv("CUDA_VISIBLE_DEVICES");
  publish_fact(Fact::kRuntimeStart, {choice != nullptr}, {choice ? choice : ""});
  iterate(op::hsa_iterate_agents, [](Handle agent) {
    publish_fact(
        Fact::kAgent, {node_of(agent), is_cpu(agent), agent},
        {name_of(agent), text_of(agent, kInfoProductName), text_of(agent, kInfoUuid), properties_of(agent)});
  });
}

}  // namespace rocprof_ts::hsa::agents
