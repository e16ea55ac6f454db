// Replaces the libdrm and libdrm_amdgpu functions that ROCr calls.
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <fcntl.h>
#include <unistd.h>
#include <xf86drm.h>

#include "kfd.h"

using namespace vgpu;

// All GPUs are alike and share an address space, so a device need not know which one it is.
struct amdgpu_device {
  int fd;
};

struct amdgpu_bo {
  BufferPtr buffer;
  uint32_t gem_handle;  // a Memory handle
};

static Memory& memory() { return Driver::get().hardware.memory; }

extern "C" {

int drmOpenRender(int minor) {
  if (unsigned(minor) - kFirstRenderMinor >= config().gpu_count) return -ENOENT;
  return memory().open_device_file(O_CLOEXEC);
}

int drmClose(int fd) { return close(fd); }

int drmCommandWriteRead(int fd, unsigned long command, void* data, unsigned long) {
  if (command != DRM_AMDGPU_GEM_MMAP || !memory().is_device_file(fd)) return -EINVAL;
  auto* args = static_cast<drm_amdgpu_gem_mmap*>(data);
  BufferPtr buffer = memory().find_handle(args->in.handle);
  if (!buffer) return -ENOENT;
  args->out.addr_ptr = buffer->offset;
  return 0;
}

int amdgpu_device_initialize(int fd, uint32_t* major, uint32_t* minor, amdgpu_device_handle* out) {
  if (!memory().is_device_file(fd)) return -ENODEV;
  *major = 3;
  *minor = 57;
  *out = new amdgpu_device{memory().open_device_file(O_CLOEXEC)};
  return 0;
}

int amdgpu_device_deinitialize(amdgpu_device_handle device) {
  close(device->fd);
  delete device;
  return 0;
}

int amdgpu_device_get_fd(amdgpu_device_handle device) { return device->fd; }

const char* amdgpu_get_marketing_name(amdgpu_device_handle) { return config().model.product; }

int amdgpu_query_gpu_info(amdgpu_device_handle, amdgpu_gpu_info* info) {
  *info = {};
  info->family_id = AMDGPU_FAMILY_AI;
  info->gpu_counter_freq = kGpuClockHz / 1000;
  return 0;
}

int amdgpu_bo_import(amdgpu_device_handle, amdgpu_bo_handle_type type, uint32_t fd,
                     amdgpu_bo_import_result* result) {
  BufferPtr buffer = type == amdgpu_bo_handle_type_dma_buf_fd ? memory().import_buffer(fd) : nullptr;
  if (!buffer) return -EINVAL;
  result->buf_handle = new amdgpu_bo{buffer, uint32_t(memory().add_handle(buffer, 0))};
  result->alloc_size = buffer->size;
  return 0;
}

int amdgpu_bo_export(amdgpu_bo_handle bo, amdgpu_bo_handle_type type, uint32_t* out) {
  if (type != amdgpu_bo_handle_type_kms) return -EINVAL;
  *out = bo->gem_handle;
  return 0;
}

int amdgpu_bo_free(amdgpu_bo_handle bo) {
  if (bo) memory().release_handle(bo->gem_handle);
  delete bo;
  return 0;
}

// ROCr 7 notes a buffer's IPC handle here, and the importer checks it.
int amdgpu_bo_set_metadata(amdgpu_bo_handle bo, amdgpu_bo_metadata* metadata) {
  bo->buffer->metadata = metadata->size_metadata ? metadata->umd_metadata[0] : 0;
  return 0;
}

int amdgpu_bo_query_info(amdgpu_bo_handle bo, amdgpu_bo_info* info) {
  *info = {};
  info->alloc_size = bo->buffer->size;
  info->metadata.size_metadata = bo->buffer->metadata ? sizeof bo->buffer->metadata : 0;
  info->metadata.umd_metadata[0] = bo->buffer->metadata;
  return 0;
}

int amdgpu_bo_cpu_map(amdgpu_bo_handle bo, void** cpu) {
  *cpu = bo->buffer->data;
  return 0;
}

int amdgpu_bo_va_op(amdgpu_bo_handle bo, uint64_t offset, uint64_t size, uint64_t address, uint64_t,
                    uint32_t op) {
  if (offset + size > bo->buffer->size) return -EINVAL;
  if (op == AMDGPU_VA_OP_MAP)
    memory().map(address, bo->buffer, offset, size);
  else if (op == AMDGPU_VA_OP_UNMAP)
    memory().unmap(address);
  else
    return -EINVAL;
  return 0;
}

}  // extern "C"
