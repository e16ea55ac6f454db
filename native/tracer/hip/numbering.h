// Numbers handles from 1, as they are first seen. A handle that is reused gets a new number.
#pragma once

#include <unordered_map>

#include "tracer/core/guest.h"
#include "tracer/core/mutex.h"

namespace rocprof_ts::hip {

// Each `Kind` of handle is numbered by itself.
template <class Kind>
class Numbering {
 public:
  // A number that was used lately is found without the lock, so that launching threads do not contend for it.
  static uint32_t id_of(uint64_t handle) {
    const Recent& known = recent(handle);
    return LIKELY(known.handle == handle && known.version == version()) ? known.id : look_up(handle);
  }

  // Gives the handle a new number. Its last owner may have gone unannounced, as streams do in hipDeviceReset.
  static void created(uint64_t handle) {
    forget(handle);
    id_of(handle);
  }

  static uint32_t fresh() { return ++per_process<Numbering>().last_; }

  static void forget(uint64_t handle) {
    Numbering& self = per_process<Numbering>();
    const std::lock_guard lock(self.mutex_);
    self.ids_.erase(handle);
    forgotten_++;
  }

 private:
  struct Recent {
    uint64_t handle;
    uint32_t version, id;
  };

  static Recent& recent(uint64_t handle) { return recent_[uint32_t(handle) * 0x9e37'79b9 >> 29]; }

  // Rises whenever a number may have ceased to hold.
  static uint32_t version() { return forgotten_.load(std::memory_order_acquire) + fork_generation; }

  RARE static uint32_t look_up(uint64_t handle) {
    Numbering& self = per_process<Numbering>();
    const std::lock_guard lock(self.mutex_);
    uint32_t& id = self.ids_[handle];
    if (!id) id = fresh();
    recent(handle) = {handle, version(), id};
    return id;
  }

  static inline std::atomic<uint32_t> forgotten_{0};
  static inline THREAD_LOCAL Recent recent_[8];

  std::atomic<uint32_t> last_{0};
  Mutex mutex_;
  std::unordered_map<uint64_t, uint32_t> ids_;
};

using Streams = Numbering<struct Stream>;
using Graphs = Numbering<struct Graph>;

}  // namespace rocprof_ts::hip
