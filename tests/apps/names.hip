// Names its threads, its two GPUs and a stream through roctx, and runs a kernel on each GPU.
#include <hip/hip_runtime.h>
#include <hsa/hsa.h>

#include <thread>
#include <vector>

#include "check.h"

extern "C" {
int roctxNameOsThread(const char* name);
int roctxNameHsaAgent(const char* name, const hsa_agent_t* agent);
int roctxNameHipDevice(const char* name, int device);
int roctxNameHipStream(const char* name, hipStream_t stream);
}

__global__ void on_first() {}
__global__ void on_second() {}

static std::vector<hsa_agent_t> gpus;

static hsa_status_t keep_gpu(hsa_agent_t agent, void*) {
  hsa_device_type_t type;
  hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
  if (type == HSA_DEVICE_TYPE_GPU) gpus.push_back(agent);
  return HSA_STATUS_SUCCESS;
}

int main() {
  roctxNameOsThread("forgotten");
  roctxNameOsThread("driver");
  hipStream_t unnamed, named;
  OK(hipStreamCreate(&unnamed));
  OK(hipStreamCreate(&named));
  roctxNameHipStream("the \"fast\" lane", named);
  roctxNameHipDevice("left", 0);
  roctxNameHipDevice("no such device", 99);
  hsa_iterate_agents(keep_gpu, nullptr);
  roctxNameHsaAgent("right", &gpus.at(1));
  roctxNameHsaAgent(nullptr, nullptr);

  on_first<<<1, 1, 0, named>>>();
  OK(hipDeviceSynchronize());
  std::thread([] {
    roctxNameOsThread("worker");
    OK(hipSetDevice(1));
    on_second<<<1, 1>>>();
    OK(hipDeviceSynchronize());
  }).join();
}
