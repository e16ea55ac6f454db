// Buffer objects and the GPU's page table.
//
// All driver-owned memory is a slice of one sparse memfd. The device files handed to the runtime
// are that same memfd, so its mmap() calls need no interception. The emulator reaches memory only
// through translate(), never through the runtime's CPU mappings, which may be PROT_NONE.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "common.h"

namespace vgpu {

class Memory;

struct Buffer {
  char* data;  // where the emulator sees it
  uint64_t size;
  uint64_t offset;  // mmap offset in the device files; 0 for pinned user memory
  unsigned gpu;
  uint32_t flags;         // KFD_IOC_ALLOC_MEM_FLAGS_*
  uint32_t metadata = 0;  // its first word, which is all that ROCr keeps there; 0 if there is none
};
using BufferPtr = std::shared_ptr<Buffer>;

class Memory {
 public:
  Memory();

  int open_device_file(int flags) const;
  bool is_device_file(int fd) const;

  // Null when the GPU is out of VRAM.
  BufferPtr allocate(unsigned gpu, uint64_t size, uint32_t flags);
  static BufferPtr pin(unsigned gpu, uint64_t address, uint64_t size, uint32_t flags);
  uint64_t free_vram(unsigned gpu) const { return config().model.vram_bytes() - vram_used_[gpu]; }

  // Handles name buffers in ioctls. A handle with an address keeps it mapped until released.
  uint64_t add_handle(BufferPtr buffer, uint64_t address);
  BufferPtr find_handle(uint64_t handle);
  bool release_handle(uint64_t handle);

  // A stand-in for a dma-buf: a file descriptor that names a buffer. Another process that imports it shares
  // the buffer with its GPUs, but cannot map it for its CPU.
  int export_buffer(uint64_t handle);
  BufferPtr import_buffer(int fd);

  // One address space serves all GPUs. Repeated maps of an address are counted.
  void map(uint64_t address, BufferPtr buffer, uint64_t offset, uint64_t size);
  void unmap(uint64_t address);

  // Null unless the whole range lies in one mapping.
  void* try_translate(uint64_t address, uint64_t size);
  // An unmapped address is a GPU page fault and aborts the process, as on hardware.
  void* translate(uint64_t address, uint64_t size);
  template <class T>
  T* at(uint64_t address) {
    return static_cast<T*>(translate(address, sizeof(T)));
  }

  // These may span adjacent mappings.
  void copy(uint64_t to, uint64_t from, uint64_t size);
  void fill(uint64_t to, uint64_t size, const void* pattern, uint64_t pattern_size);

 private:
  struct Mapping {
    BufferPtr buffer;
    uint64_t offset, size;
    unsigned count;
  };
  struct Handle {
    BufferPtr buffer;
    uint64_t address;
  };
  struct Span {
    char* data;
    uint64_t size;  // to the end of the mapping; 0 if unmapped
  };
  Span lookup(uint64_t address);
  Span require(uint64_t address);
  uint64_t reserve_offset(uint64_t size);
  void destroy(Buffer* buffer);

  int fd_;
  uint64_t inode_, device_;
  std::atomic<uint64_t> next_offset_;
  std::atomic<uint64_t> vram_used_[kMaxGpus] = {};
  std::mutex mutex_;
  uint64_t next_handle_ = 1;
  std::map<uint64_t, Handle> handles_;
  std::map<uint64_t, Mapping> mappings_;
};

}  // namespace vgpu
