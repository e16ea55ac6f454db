// Who reserved each slot of a queue. Whoever rings the doorbell handles every packet that is ready, and with
// a full ring the runtime's own thread does, so the handler cannot go by its own thread.
#pragma once

#include <map>
#include <memory>

#include "tracer/core/mutex.h"
#include "tracer/core/thread.h"
#include "tracer/hsa/abi.h"

namespace rocprof_ts::hsa {

inline bool is_kernel(uint16_t header, uint16_t setup) {
  const auto type = uint8_t(header);
  return LIKELY(type == kPacketDispatch) || (type == kPacketVendor && uint8_t(setup) == kVendorDispatch);
}

class Claims {
 public:
  explicit Claims(const Queue& queue);

  // For producers. `count` is at least 1.
  void add(Thread& thread, uint64_t first, uint64_t count);
  // The same for one slot, if it is for a HIP call that records its work, with no graph and no stack.
  bool try_add_plain(uint64_t index);
  // The place of the next kernel or copy in the graph that `thread` is launching.
  static uint32_t next_node(Thread& thread);

  // For the handler, which passes each packet to one of the last two. A tool that rewrites packets before us
  // may have added some, so they are matched with the program's ring and not counted.
  void begin_batch(uint64_t first);
  // Returns whether the ring has such a packet next.
  bool pass_other();
  // Returns whether the kernel is to be recorded. Its cause is that of `handler` if nobody reserved a slot
  // for it through HSA's functions.
  bool take_kernel(const Packet& kernel, Thread& handler, Cause& cause);

 private:
  enum class Content : uint8_t { kUnknown, kKernel, kOther };
  struct Slot {
    std::atomic<uint64_t> tag;  // the packet's index plus one
    Cause cause;
    bool recorded;
    std::atomic<Content> content;  // once it is handled

    void open(uint64_t index) {
      __builtin_prefetch(this + 2, 1);  // a large queue's slots do not stay in the cache for a lap
      content.store(Content::kUnknown, std::memory_order_relaxed);
      tag.store(index + 1, std::memory_order_release);
    }
  };
  struct Reservation {
    uint64_t first;
    Cause cause;
    bool recorded;
  };

  Slot& slot(uint64_t index) const { return slots_[index & slot_mask_]; }
  const Packet& packet(uint64_t index) const { return ring_[index & ring_mask_]; }
  bool is_far(uint64_t index) const { return index > next_.load(std::memory_order_acquire) + slot_mask_; }
  void note_reservation(Thread& thread, uint64_t first, uint64_t count);
  Content in_ring(uint64_t index) const;
  Content next_content() const;
  bool holds_kernel(uint64_t index) const;
  void step(Slot& handled, uint64_t index, Content content);
  void follow_doorbell(uint64_t index, Thread& handler, Cause& cause) const;
  bool skip_to(const Packet& kernel);
  void repeat(uint64_t first, uint64_t count);
  void add_far(Thread& thread, uint64_t first, uint64_t count, uint32_t node);
  bool far_claim(uint64_t index, Thread& handler, Cause& cause);

  const Packet* const ring_;
  const uint64_t ring_mask_, slot_mask_;
  const std::unique_ptr<Slot[], void (*)(void*)> slots_;
  std::atomic<uint64_t> next_{0};  // the first packet that is not handled
  uint64_t batch_ = 0;

  // Producers may reserve any number of slots before there is room. Those beyond `slots_` wait here.
  Mutex far_mutex_;
  std::map<uint64_t, Reservation> far_by_end_;
};

}  // namespace rocprof_ts::hsa
