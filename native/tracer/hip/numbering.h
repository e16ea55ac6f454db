// Numbers handles from 1, as they are first seen. A handle that is reused gets a new number.
#pragma once

#include <unordered_map>

#include "tracer/core/guest.h"
#include "tracer/core/mutex.h"

namespace rocprof_ts::hip {

class Numbering {
 public:
  uint32_t id_of(uint64_t handle) {
    // Threads that launch must not meet at the lock.
    static THREAD_LOCAL Recent recent[8];
    Recent& known = recent[handle * 0x9e37'79b9'7f4a'7c15 >> 61];
    const uint32_t forgotten = forgotten_.load(std::memory_order_acquire);
    if (known.owner == this && known.handle == handle && known.forgotten == forgotten) return known.id;

    const std::lock_guard lock(mutex_);
    uint32_t& id = ids_[handle];
    if (!id) id = fresh();
    known = {this, handle, forgotten, id};
    return id;
  }

  // Its last owner may have gone unannounced, as streams do in hipDeviceReset.
  void created(uint64_t handle) {
    forget(handle);
    id_of(handle);
  }

  uint32_t fresh() { return ++last_; }

  void forget(uint64_t handle) {
    const std::lock_guard lock(mutex_);
    ids_.erase(handle);
    forgotten_++;
  }

 private:
  struct Recent {
    const Numbering* owner;
    uint64_t handle;
    uint32_t forgotten, id;
  };

  std::atomic<uint32_t> forgotten_{0}, last_{0};
  Mutex mutex_;
  std::unordered_map<uint64_t, uint32_t> ids_;
};

}  // namespace rocprof_ts::hip
