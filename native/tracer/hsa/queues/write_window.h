// The write index of an intercept queue, kept so that the runtime never meets a large batch.
//
// ROCr 7.2 gives a handler all ready packets at once. It copies a batch that wraps round the ring into room
// for 256, unchecked, and it overruns the hardware's ring if a handler writes as many packets as that holds.
// So the runtime's write index stays within a window past the last packet that it has handled. Slots that the
// program reserves beyond the window are held back, and shown as the window moves.
//
// While nothing is held, the runtime's index is the program's. A kernel that enqueues relies on that.
#pragma once

#include <algorithm>

#include "tracer/core/mutex.h"
#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa {

class WriteWindow {
 public:
  explicit WriteWindow(Queue& queue);
  ~WriteWindow() { hold(0); }

  // Whether any queue holds slots back.
  static bool any_holds() { return holding_ > 0; }
  bool holds() const { return held_ > 0; }

  // The program's write index.
  uint64_t load();

  // Atomically replaces the program's write index with `next` of it, and returns the old one.
  template <class Next>
  uint64_t update(Next next) {
    uint64_t old;
    return LIKELY(try_update(next, old)) ? old : update_at_limit(next);
  }

  // The same, but it does nothing at the window's end.
  template <class Next>
  bool try_update(Next next, uint64_t& old) {
    const uint64_t limit = limit_.load(std::memory_order_acquire);
    std::atomic<uint64_t>& index = shown_;
    for (old = index.load(); LIKELY(old < limit && next(old) < limit);) {
      if (LIKELY(index.compare_exchange_weak(old, next(old)))) return true;
    }
    return false;
  }

  // Rings the doorbell until the runtime has all that is held, or has no room for more.
  void flush();

 private:
  template <class Next>
  [[gnu::noinline]] uint64_t update_at_limit(Next next) {
    const std::lock_guard lock(mutex_);
    // Only flush() shows what is held, since a doorbell must follow.
    if (!holds()) limit_ = current_limit();
    for (uint64_t shown = shown_;;) {
      const uint64_t index = shown + held_, wanted = next(index);
      const uint64_t allowed = std::min(wanted, std::max(shown, limit_.load()));
      if (!shown_.compare_exchange_weak(shown, allowed)) continue;
      hold(wanted - allowed);
      return index;
    }
  }

  uint64_t current_limit() const;
  bool advance();
  void hold(uint64_t slots);

  static inline std::atomic<uint32_t> holding_{0};

  Queue& queue_;
  std::atomic<uint64_t>& shown_;  // the runtime's write index, which is at the limit while slots are held
  std::atomic<uint64_t> limit_{0}, held_{0};
  Mutex mutex_;  // for changing those two
};

}  // namespace rocprof_ts::hsa
