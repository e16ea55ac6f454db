// Copies between two GPUs in each direction, on a stream of each, with memory that is allocated and with
// memory that is mapped. Prints a line of JSON for each copy, whose size tells it apart.
#include <hip/hip_runtime.h>

#include "check.h"

constexpr size_t kBytes = 2 << 20;

static void* allocated(int) {
  void* memory;
  OK(hipMalloc(&memory, kBytes));
  return memory;
}

static void* mapped(int gpu) {
  hipMemAllocationProp where{};
  where.type = hipMemAllocationTypePinned;
  where.location = {hipMemLocationTypeDevice, gpu};
  hipMemGenericAllocationHandle_t handle;
  void* memory;
  OK(hipMemCreate(&handle, kBytes, &where, 0));
  OK(hipMemAddressReserve(&memory, kBytes, 0, nullptr, 0));
  OK(hipMemMap(memory, kBytes, 0, handle, 0));
  for (int user : {0, 1}) {
    const hipMemAccessDesc access{{hipMemLocationTypeDevice, user}, hipMemAccessFlagsProtReadWrite};
    OK(hipMemSetAccess(memory, kBytes, &access, 1));
  }
  return memory;
}

int main(int, char** argv) {
  void* memory[2];
  hipStream_t streams[2];
  for (int gpu : {0, 1}) {
    OK(hipSetDevice(gpu));
    OK(hipDeviceEnablePeerAccess(1 - gpu, 0));
    OK(hipStreamCreate(&streams[gpu]));
    memory[gpu] = (argv[1][0] == 'm' ? mapped : allocated)(gpu);
  }
  size_t bytes = kBytes;
  for (const hipStream_t stream : streams) {
    for (int from : {0, 1}) {
      bytes -= 4096;
      OK(hipMemcpyPeerAsync(memory[1 - from], 1 - from, memory[from], from, bytes, stream));
      OK(hipStreamSynchronize(stream));
      printf("{\"bytes\":%zu,\"from\":%d}\n", bytes, from);
    }
  }
}
