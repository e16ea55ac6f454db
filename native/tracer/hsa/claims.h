// Who reserved each slot of a queue. Whoever rings the doorbell handles every packet that is ready, and with
// a full ring the runtime's own thread does, so the handler cannot go by its own thread.
#pragma once

#include <map>
#include <memory>

#include "tracer/core/mutex.h"
#include "tracer/core/thread.h"
#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa {

struct Claim {
  Cause cause;
  bool recorded;
};

inline bool is_kernel(uint16_t header, uint16_t setup) {
  const auto type = uint8_t(header);
  return type == kPacketDispatch || (type == kPacketVendor && uint8_t(setup) == kVendorDispatch);
}

class Claims {
 public:
  explicit Claims(const Queue& queue);

  // For producers.
  void add(Thread& thread, uint64_t first, uint64_t count);
  // The place of the next kernel or copy in the graph that `thread` is launching.
  static uint32_t next_node(Thread& thread);

  // For the handler, which passes each packet to one of the last two. A tool that rewrites packets before us
  // may have added some, so they are matched with the program's ring and not counted.
  void begin_batch(uint64_t first);
  void pass_other();
  // The cause is that of `handler` if nobody reserved a slot for the kernel through HSA's functions.
  Claim take_kernel(const Packet& kernel, Thread& handler);

 private:
  enum class Content : uint8_t { kUnknown, kKernel, kOther };
  struct Slot {
    std::atomic<uint64_t> tag;  // the packet's index plus one
    Claim claim;
    std::atomic<Content> content;  // once it is handled
  };
  struct Reservation {
    uint64_t first;
    Claim claim;
  };

  Slot& slot(uint64_t index) const { return slots_[index & (slot_count_ - 1)]; }
  const Packet& packet(uint64_t index) const;
  Content in_ring(uint64_t index) const;
  Content next_content() const;
  bool holds_kernel(uint64_t index) const;
  void step(Content content);
  void add_far(uint64_t first, uint64_t count, const Claim& claim);
  Claim far_claim(uint64_t index, Thread& handler);

  const Queue& queue_;
  const uint64_t slot_count_;
  const std::unique_ptr<Slot[], void (*)(void*)> slots_;
  std::atomic<uint64_t> next_{0};  // the first packet that is not handled
  uint64_t batch_ = 0;

  // Producers may reserve any number of slots before there is room. Those beyond `slots_` wait here.
  Mutex far_mutex_;
  std::map<uint64_t, Reservation> far_by_end_;
};

}  // namespace rocprof_ts::hsa
