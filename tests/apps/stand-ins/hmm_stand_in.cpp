// A stand-in for a driver with HMM, which the virtual GPU lacks. Preloaded, it tells the real HIP that there
// is HMM, and lets the virtual GPU reach each range that HIP then announces, at the CPU's address.
#include <dlfcn.h>
#include <fcntl.h>
#include <hsa/hsa_ext_amd.h>
#include <sys/ioctl.h>

#include <fstream>

// kfd_ioctl_alloc_memory_of_gpu_args, whose header needs those of libdrm.
struct Range {
  uint64_t address, bytes, handle, host_address;
  uint32_t gpu, flags;
};
constexpr uint32_t kUserMemory = 1 << 2;
constexpr unsigned long kAllocate = _IOWR('K', 0x16, Range);

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void* value) {
  if (attribute != HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED)
    return decltype(&hsa_system_get_info)(dlsym(RTLD_NEXT, __func__))(attribute, value);
  *static_cast<bool*>(value) = true;
  return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_svm_attributes_set(void* address, size_t bytes, hsa_amd_svm_attribute_pair_t*, size_t) {
  static const int driver = open("/dev/kfd", O_RDWR);
  Range range{uintptr_t(address), bytes, 0, uintptr_t(address), 0, kUserMemory};
  std::ifstream("/sys/class/kfd/kfd/topology/nodes/1/gpu_id") >> range.gpu;
  return ioctl(driver, kAllocate, &range) ? HSA_STATUS_ERROR : HSA_STATUS_SUCCESS;
}
