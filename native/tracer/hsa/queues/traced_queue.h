// An intercept queue, whose kernel packets get a signal of ours on their way to the hardware.
#pragma once

#include <vector>

#include "tracer/hsa/queues/claims.h"
#include "tracer/hsa/queues/dispatches.h"
#include "tracer/hsa/queues/write_window.h"

namespace rocprof_ts::hsa {

class TracedQueue {
 public:
  // `is_foreign`: another tool made the queue, and its handler comes after ours.
  TracedQueue(Queue& queue, Handle agent, bool is_foreign);
  ~TracedQueue() { dispatches.close(); }

  // The runtime's hsa_amd_queue_intercept_handler. It runs under the queue's lock, and must not wait.
  static void handle(const Packet* packets, uint64_t count, uint64_t first, void* self, PacketWriter write);

  WriteWindow window;
  Claims claims;
  Dispatches& dispatches;
  // Whether the program itself has turned on the timing of its packets.
  std::atomic<bool> program_profiles{false};

 private:
  void handle_many(const Packet* packets, uint64_t count, PacketWriter write);
  uint64_t rewrite(const Packet& packet, Packet* out);
  Dispatch* begin_dispatch(const Packet& kernel);
  Handle follow_signal(Handle signal, bool is_replaced);

  bool must_say_foreign_;
  std::vector<Packet> rewritten_;
};

}  // namespace rocprof_ts::hsa
