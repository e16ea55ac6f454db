// Tells when a look at a signal reveals nothing new: a harvest has followed its end, and it has not been
// armed since. HIP looks at ended signals a dozen times for one wait.
//
// Only the signals that HIP arms with a silent store are followed, as it arms each of those in no other way.
// Signals share slots, and one that has lost its slot merely causes a harvest at each look.
#pragma once

#include <algorithm>

#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa {

class SeenEnd {
 public:
  // Before the look, so that a signal that is armed meanwhile does not pass for seen.
  explicit SeenEnd(Handle signal) : signal_(signal), state_(slot(signal).load(std::memory_order_acquire)) {}

  bool is_known() const { return state_ == (signal_ | kSeen); }

  // After the look has found the signal ended, and a harvest has followed.
  void note() {
    if ((state_ & kSignalBits) == signal_) slot(signal_).compare_exchange_strong(state_, signal_ | kSeen);
  }

  // After the signal has its new value.
  static void follow(Handle signal) {
    slot(signal).store(++armings_ << kAddressBits | signal, std::memory_order_release);
  }
  static void forget(Handle signal) { slot(signal).store(0, std::memory_order_release); }
  static void forget_all() { std::fill(std::begin(states_), std::end(states_), 0); }

 private:
  // A state is a signal's address, with either kSeen or, above the address, the number of its arming.
  static constexpr uint64_t kSeen = 1, kAddressBits = 48, kSignalBits = (uint64_t{1} << kAddressBits) - 1;
  static constexpr size_t kSlots = 4096;

  static std::atomic<uint64_t>& slot(Handle signal) { return states_[Signal::number(signal) % kSlots]; }

  alignas(64) static inline std::atomic<uint64_t> armings_{0};
  static inline std::atomic<uint64_t> states_[kSlots];

  const Handle signal_;
  uint64_t state_;
};

}  // namespace rocprof_ts::hsa
