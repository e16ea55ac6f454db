// An intercept queue, whose kernel packets get a signal of ours on their way to the hardware.
#pragma once

#include <memory>
#include <vector>

#include "tracer/core/thread.h"
#include "tracer/hsa/dispatches.h"

namespace rocprof_ts::hsa {

class TracedQueue {
 public:
  TracedQueue(Queue& queue, Handle agent);

  // Notes who reserved these slots. Whoever rings the doorbell handles every packet that is ready, and
  // with a full ring the runtime's own thread does, so the handler cannot go by its own thread.
  void claim(Thread& thread, uint64_t first, uint64_t count);

  // The runtime's hsa_amd_queue_intercept_handler. It runs under the queue's lock, and must not wait.
  static void handle(const Packet* packets, uint64_t count, uint64_t first, void* self, PacketWriter write);

  // The place of the next kernel or copy in the graph that `thread` is launching.
  static uint32_t next_node(Thread& thread);

  Queue& queue;
  const Handle agent;
  Dispatches dispatches;
  // Whether the program itself has turned on the timing of its packets.
  std::atomic<bool> program_profiles{false};

 private:
  enum class Sort : uint8_t { kNotHandled, kKernel, kOther };
  struct Claim {
    uint64_t tag;  // the packet's index plus one
    Cause cause;
    bool recorded;
    std::atomic<Sort> sort;
  };

  Claim& claim_at(uint64_t index) const { return claims_[index & (claim_count_ - 1)]; }
  bool holds_kernel(uint64_t index) const;
  void rewrite(const Packet& packet, uint64_t index);
  Cause cause_of(uint64_t index, Thread& handler) const;

  const uint32_t node_;
  // More than the ring, as every producer may reserve slots before there is room.
  const uint64_t claim_count_;
  const std::unique_ptr<Claim[], void (*)(void*)> claims_;
  std::vector<Packet> rewritten_;
};

}  // namespace rocprof_ts::hsa
