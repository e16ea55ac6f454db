// The tracer's lock, which cannot hang an exit. A signal handler that calls exit() never returns to the
// code that it interrupted, so whatever that code held stays held, and the exit handlers need it.
#pragma once

#include <mutex>

#include "protocol/futex.h"
#include "tracer/core/guest.h"

namespace rocprof_ts {

class Mutex {
 public:
  // From now on, a lock that is not given up is taken over.
  static void expect_exit() { exiting_ = true; }

  void lock() {
    if (UNLIKELY(!try_lock())) wait();
  }

  void unlock() {
    owner_ = nullptr;
    if (UNLIKELY(waiters_ > 0)) ring_bell(bell_);
  }

  // For a lock that is hardly ever waited for. It saves a locked instruction, and a waiter wakes only when
  // its nap ends.
  void unlock_quietly() { owner_.store(nullptr, std::memory_order_release); }

 private:
  // Longer than a holder waits for a stalled collector. Naps are counted, since the clock runs on while a
  // process is suspended.
  static constexpr uint64_t kNapNs = 10'000'000, kNapsAtExit = 200;

  // One atomic step takes the lock and names its owner, so no signal can come between the two.
  bool try_lock() {
    const void* nobody = nullptr;
    return owner_.compare_exchange_strong(nobody, &this_thread_);
  }

  [[gnu::noinline]] void wait() {
    const KeepErrno keep_errno;
    waiters_++;
    uint64_t naps = 0;
    for (uint32_t bell = bell_; !try_lock(); bell = bell_) {
      const void* owner = owner_;
      const bool abandoned = exiting_ && (owner == &this_thread_ || naps >= kNapsAtExit);
      if (abandoned && owner_.compare_exchange_strong(owner, &this_thread_)) break;
      sleep_until_rung(bell_, bell, kNapNs);
      naps = exiting_ && bell == bell_ ? naps + 1 : 0;
    }
    waiters_--;
  }

  static inline std::atomic<bool> exiting_{false};
  static inline THREAD_LOCAL char this_thread_ = 0;

  std::atomic<const void*> owner_{nullptr};
  std::atomic<uint32_t> waiters_{0}, bell_{0};
};

}  // namespace rocprof_ts
