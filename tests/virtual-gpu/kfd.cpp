#include "kfd.h"

#include <pthread.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <ctime>

namespace vgpu {
namespace {

// Missing from older kernel headers.
constexpr unsigned kExportDmabuf = 0x24, kRuntimeEnable = 0x25;
struct ExportDmabufArgs {
  uint64_t handle;
  uint32_t flags, fd;
};
struct RuntimeEnableArgs {
  uint64_t r_debug;
  uint32_t mode, capabilities;
};

std::atomic<Driver*> instance{nullptr};

int get_version(Driver&, kfd_ioctl_get_version_args& args) {
  args = {1, config().model.kfd_minor_version};
  return 0;
}

int get_clock_counters(Driver&, kfd_ioctl_get_clock_counters_args& args) {
  timespec raw;
  clock_gettime(CLOCK_MONOTONIC_RAW, &raw);
  const uint64_t now = now_ns();
  args.gpu_clock_counter = valid_gpu_id(args.gpu_id) ? gpu_ticks(gpu_index(args.gpu_id), now) : 0;
  args.cpu_clock_counter = uint64_t(raw.tv_sec) * 1'000'000'000 + raw.tv_nsec;
  args.system_clock_counter = now;
  args.system_clock_freq = 1'000'000'000;
  return 0;
}

int get_apertures(Driver&, kfd_ioctl_get_process_apertures_new_args& args) {
  auto* out = reinterpret_cast<kfd_process_device_apertures*>(args.kfd_process_device_apertures_ptr);
  const unsigned room = args.num_of_nodes;
  args.num_of_nodes = room ? std::min(room, config().gpu_count) : config().gpu_count;
  for (unsigned gpu = 0; room && gpu < args.num_of_nodes; gpu++) {
    out[gpu] = {};
    out[gpu].gpu_id = gpu_id(gpu);
    out[gpu].lds_base = 1ull << 48;
    out[gpu].lds_limit = out[gpu].lds_base + UINT32_MAX;
    out[gpu].scratch_base = 2ull << 48;
    out[gpu].scratch_limit = out[gpu].scratch_base + UINT32_MAX;
    // Covering all of user space makes the runtime pick GPU addresses with plain mmap().
    out[gpu].gpuvm_base = 0x10000;
    out[gpu].gpuvm_limit = (1ull << 47) - 1;
  }
  return 0;
}

int alloc_memory(Driver& driver, kfd_ioctl_alloc_memory_of_gpu_args& args) {
  if (!valid_gpu_id(args.gpu_id) || !args.size) return -EINVAL;
  Memory& memory = driver.hardware.memory;
  const unsigned gpu = gpu_index(args.gpu_id);
  // For user memory, mmap_offset brings the CPU address, which may differ from the GPU's.
  BufferPtr buffer = args.flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR
                         ? Memory::pin(gpu, args.mmap_offset, args.size, args.flags)
                         : memory.allocate(gpu, args.size, args.flags);
  if (!buffer) return -ENOMEM;
  args.mmap_offset = buffer->offset;
  args.handle = memory.add_handle(buffer, args.va_addr);
  return 0;
}

int free_memory(Driver& driver, kfd_ioctl_free_memory_of_gpu_args& args) {
  return driver.hardware.memory.release_handle(args.handle) ? 0 : -EINVAL;
}

// Map and unmap share a layout. A buffer is visible to all GPUs from allocation to release.
int map_memory(Driver& driver, kfd_ioctl_map_memory_to_gpu_args& args) {
  if (!driver.hardware.memory.find_handle(args.handle)) return -EINVAL;
  args.n_success = args.n_devices;
  return 0;
}

int available_memory(Driver& driver, kfd_ioctl_get_available_memory_args& args) {
  if (!valid_gpu_id(args.gpu_id)) return -EINVAL;
  args.available = driver.hardware.memory.free_vram(gpu_index(args.gpu_id));
  return 0;
}

int export_dmabuf(Driver& driver, ExportDmabufArgs& args) {
  if (!driver.hardware.memory.find_handle(args.handle)) return -EINVAL;
  int fd = driver.hardware.memory.export_buffer(args.handle);
  args.fd = fd;
  return fd < 0 ? -errno : 0;
}

int get_dmabuf_info(Driver& driver, kfd_ioctl_get_dmabuf_info_args& args) {
  BufferPtr buffer = driver.hardware.memory.import_buffer(args.dmabuf_fd);
  if (!buffer) return -EINVAL;
  args.size = buffer->size;
  args.metadata_size = 0;
  args.gpu_id = gpu_id(buffer->gpu);
  args.flags = buffer->flags;
  return 0;
}

int import_dmabuf(Driver& driver, kfd_ioctl_import_dmabuf_args& args) {
  BufferPtr buffer = driver.hardware.memory.import_buffer(args.dmabuf_fd);
  if (!buffer) return -EINVAL;
  args.handle = driver.hardware.memory.add_handle(buffer, args.va_addr);
  return 0;
}

int get_tile_config(Driver&, kfd_ioctl_get_tile_config_args& args) {
  args.num_tile_configs = args.num_macro_tile_configs = args.num_banks = args.num_ranks = 0;
  args.gb_addr_config = 0x2a114042;  // any valid gfx9 value; the image code decodes it
  return 0;
}

int set_xnack_mode(Driver&, kfd_ioctl_set_xnack_mode_args& args) {
  if (args.xnack_enabled > 0) return -EPERM;
  args.xnack_enabled = 0;
  return 0;
}

int runtime_enable(Driver&, RuntimeEnableArgs& args) {
  args.capabilities = 0;
  return 0;
}

int wait_events(Driver& driver, kfd_ioctl_wait_events_args& args) {
  driver.scheduler.nudge();
  return driver.hardware.events.wait(args);
}

template <class Args>
int call(int (*handler)(Driver&, Args&), Driver& driver, void* args) {
  return handler(driver, *static_cast<Args*>(args));
}

template <class Args>
Args& as(void* args) {
  return *static_cast<Args*>(args);
}

}  // namespace

Driver* Driver::existing() { return instance; }

Driver& Driver::get() {
  static const int registered = pthread_atfork(nullptr, nullptr, [] { instance = nullptr; });
  (void)registered;
  if (!instance) {
    // Only reached while opening the device, which the runtime does under its own lock.
    Driver* none = nullptr;
    instance.compare_exchange_strong(none, new Driver);
    await_handlers_at_exit();
  }
  return *instance;
}

int Driver::ioctl(unsigned long request, void* args) {
  Events& events = hardware.events;
  // Argument structures grow between releases, so only the command number is compared.
#define NR(name) _IOC_NR(AMDKFD_IOC_##name)
  switch (_IOC_NR(request)) {
    case NR(GET_VERSION):
      return call(get_version, *this, args);
    case NR(GET_CLOCK_COUNTERS):
      return call(get_clock_counters, *this, args);
    case NR(GET_PROCESS_APERTURES_NEW):
      return call(get_apertures, *this, args);
    case NR(GET_TILE_CONFIG):
      return call(get_tile_config, *this, args);
    case NR(SET_XNACK_MODE):
      return call(set_xnack_mode, *this, args);
    case kRuntimeEnable:
      return call(runtime_enable, *this, args);

    case NR(ALLOC_MEMORY_OF_GPU):
      return call(alloc_memory, *this, args);
    case NR(FREE_MEMORY_OF_GPU):
      return call(free_memory, *this, args);
    case NR(MAP_MEMORY_TO_GPU):
    case NR(UNMAP_MEMORY_FROM_GPU):
      return call(map_memory, *this, args);
    case NR(AVAILABLE_MEMORY):
      return call(available_memory, *this, args);
    case kExportDmabuf:
      return call(export_dmabuf, *this, args);
    case NR(GET_DMABUF_INFO):
      return call(get_dmabuf_info, *this, args);
    case NR(IMPORT_DMABUF):
      return call(import_dmabuf, *this, args);

    case NR(CREATE_QUEUE):
      return scheduler.create_queue(as<kfd_ioctl_create_queue_args>(args));
    case NR(UPDATE_QUEUE):
      return scheduler.update_queue(as<kfd_ioctl_update_queue_args>(args));
    case NR(DESTROY_QUEUE):
      return scheduler.destroy_queue(as<kfd_ioctl_destroy_queue_args>(args).queue_id);

    case NR(CREATE_EVENT):
      return events.create(as<kfd_ioctl_create_event_args>(args));
    case NR(DESTROY_EVENT):
      return events.destroy(as<kfd_ioctl_destroy_event_args>(args).event_id);
    case NR(SET_EVENT):
      return events.set(as<kfd_ioctl_set_event_args>(args).event_id);
    case NR(RESET_EVENT):
      return events.reset(as<kfd_ioctl_reset_event_args>(args).event_id);
    case NR(WAIT_EVENTS):
      return call(wait_events, *this, args);

    // These only matter to shaders that really run.
    case NR(ACQUIRE_VM):
    case NR(SET_MEMORY_POLICY):
    case NR(SET_SCRATCH_BACKING_VA):
    case NR(SET_TRAP_HANDLER):
    case NR(SET_CU_MASK):
    case NR(ALLOC_QUEUE_GWS):
      return 0;
  }
#undef NR
  return -ENOTTY;
}

}  // namespace vgpu
