// Matches the packets of a launch with the graph's steps. A kernel's node makes one packet, and a copy or
// fill any number. What one launch has matched, the next only looks up.
#pragma once

#include "tracer/stacks/graphs/order.h"

namespace rocprof_ts::stacks::graphs {

class Replay {
 public:
  // `sees_all`: no packet passes unseen, as it does when only kernels or only copies are traced.
  Replay(std::vector<Step> steps, bool sees_all);

  // The stack that captured the packet at this place in a launch, or 0 if that cannot be told.
  uint32_t stack_of(uint32_t place, const Task& packet);

 private:
  struct Matched {
    uint64_t identity;
    uint32_t stack;
  };

  void restart();
  uint32_t match(const Task& packet);
  size_t end_of_reach() const;

  const std::vector<Step> steps_;
  const bool sees_all_;
  std::vector<Matched> matched_;  // by place
  std::vector<uint64_t> left_;    // of each step: its bytes, or 1
  size_t first_;                  // the steps before it are over
  bool counts_hold_;              // `left_` is right for the copies and fills since the last kernel
};

}  // namespace rocprof_ts::stacks::graphs
