// For each pair of arguments, starts HSA, loads a code object, runs the named symbol and shuts HSA down
// with the code still loaded.
#include <fcntl.h>
#include <hsa/hsa.h>

#include "check.h"

static hsa_status_t keep_gpu(hsa_agent_t agent, void* gpu) {
  hsa_device_type_t type;
  OK(hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type));
  if (type == HSA_DEVICE_TYPE_GPU) *static_cast<hsa_agent_t*>(gpu) = agent;
  return HSA_STATUS_SUCCESS;
}

static uint64_t load(hsa_agent_t gpu, const char* path, const char* name) {
  hsa_code_object_reader_t reader;
  hsa_executable_t executable;
  hsa_executable_symbol_t symbol;
  uint64_t kernel;
  OK(hsa_code_object_reader_create_from_file(open(path, O_RDONLY), &reader));
  OK(hsa_executable_create_alt(HSA_PROFILE_FULL, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, "", &executable));
  OK(hsa_executable_load_agent_code_object(executable, gpu, reader, "", nullptr));
  OK(hsa_executable_freeze(executable, ""));
  OK(hsa_executable_get_symbol_by_name(executable, name, &gpu, &symbol));
  OK(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &kernel));
  return kernel;
}

static void run(hsa_agent_t gpu, uint64_t kernel) {
  hsa_queue_t* queue;
  hsa_kernel_dispatch_packet_t packet{};
  OK(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_MULTI, nullptr, nullptr, 0, 0, &queue));
  OK(hsa_signal_create(1, 0, nullptr, &packet.completion_signal));
  packet.header = HSA_PACKET_TYPE_KERNEL_DISPATCH;
  packet.setup = packet.workgroup_size_x = packet.workgroup_size_y = packet.workgroup_size_z = 1;
  packet.grid_size_x = packet.grid_size_y = packet.grid_size_z = 1;
  packet.kernel_object = kernel;
  const uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
  static_cast<hsa_kernel_dispatch_packet_t*>(queue->base_address)[index] = packet;
  hsa_signal_store_screlease(queue->doorbell_signal, index);
  while (hsa_signal_wait_scacquire(packet.completion_signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                   HSA_WAIT_STATE_BLOCKED)) {
  }
  OK(hsa_queue_destroy(queue));
}

int main(int argc, char** argv) {
  for (int at = 1; at < argc; at += 2) {
    hsa_agent_t gpu{};
    OK(hsa_init());
    OK(hsa_iterate_agents(keep_gpu, &gpu));
    run(gpu, load(gpu, argv[at], argv[at + 1]));
    OK(hsa_shut_down());
  }
}
