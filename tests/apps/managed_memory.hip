// Copies from five buffers of managed memory, and frees all but the last, each with another call.
// For each it prints the address, and whether HSA allocated it.
#include <hip/hip_runtime.h>
#include <hsa/hsa_ext_amd.h>

#include "check.h"

int main() {
  constexpr size_t kBytes = 6 << 20;
  void *device, *managed[5];
  OK(hipMalloc(&device, kBytes));
  for (void*& buffer : managed) {
    OK(hipMallocManaged(&buffer, kBytes));
    hsa_amd_pointer_info_t info{sizeof info};
    OK(hsa_amd_pointer_info(buffer, &info, nullptr, nullptr, nullptr));
    printf("%p %d\n", buffer, info.type == HSA_EXT_POINTER_TYPE_HSA);
    OK(hipMemcpy(device, buffer, kBytes, hipMemcpyDefault));
  }
  OK(hipFree(managed[0]));
  OK(hipHostFree(managed[1]));
  OK(hipFreeAsync(managed[2], nullptr));
  OK(hipDeviceSynchronize());
  OK(hipFree(managed[3]));
  OK(hipFree(device));
}
