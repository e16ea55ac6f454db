#include "tracer/stacks/graphs/replay.h"

#include <algorithm>
#include <cstdlib>

namespace rocprof_ts::stacks::graphs {
namespace {

bool holds(const Task::Range& node, const Task::Range& packet) {
  return packet.start - node.start < node.span;
}

// A node counts whole workgroups, and a packet may end in part of one.
bool has_grid(const Task& node, const Task& packet) {
  for (int axis = 0; axis < 3; axis++) {
    if (std::abs(int64_t{node.grid[axis]} - packet.grid[axis]) >= node.workgroup[axis]) return false;
  }
  return true;
}

bool fits(const Task& node, const Task& packet) {
  if (node.kind != packet.kind) return false;
  if (node.kind == Task::kKernel) return node.name == packet.name && has_grid(node, packet);
  if (!node.bytes || !packet.bytes) return true;
  if (packet.bytes > node.bytes) return false;
  const bool to = holds(node.destination, packet.destination), from = holds(node.source, packet.source);
  return (to || from) && (to || !packet.destination.span) && (from || !packet.source.span);
}

uint64_t identity_of(const Task& packet) { return packet.bytes << 32 ^ packet.name ^ packet.kind; }

}  // namespace

Replay::Replay(std::vector<Step> steps, bool sees_all) : steps_(std::move(steps)), sees_all_(sees_all) {
  restart();
}

void Replay::restart() {
  matched_.clear();
  left_.clear();
  for (const Step& step : steps_) left_.push_back(std::max<uint64_t>(step.task.bytes, 1));
  first_ = 0;
  counts_hold_ = sees_all_;
}

uint32_t Replay::stack_of(uint32_t place, const Task& packet) {
  const uint64_t identity = identity_of(packet);
  // A first launch can differ from the rest, as when HIP sets up the device's heap.
  if (place < matched_.size() && matched_[place].identity != identity) restart();
  if (place == matched_.size()) matched_.push_back({identity, match(packet)});
  return place < matched_.size() ? matched_[place].stack : 0;
}

// No packet can be of a later stage than a kernel that is still to come.
size_t Replay::end_of_reach() const {
  size_t end = first_;
  while (end < steps_.size() && (steps_[end].task.kind != Task::kKernel || !left_[end])) end++;
  for (const size_t kernel = end; end < steps_.size() && steps_[end].stage == steps_[kernel].stage;) end++;
  return end;
}

uint32_t Replay::match(const Task& packet) {
  if (packet.kind == Task::kOther) return 0;
  const bool is_kernel = packet.kind == Task::kKernel;
  const uint64_t amount = std::max<uint64_t>(packet.bytes, 1);
  const auto has_room = [&](size_t at) {
    return left_[at] >= amount || (!is_kernel && !steps_[at].task.bytes);
  };
  const size_t end = end_of_reach();
  size_t found = first_;
  while (found < end && !(has_room(found) && fits(steps_[found].task, packet))) found++;
  if (found == end) {
    // HIP has left the order that we expect, so no later packet can be trusted.
    if (is_kernel) first_ = steps_.size();
    counts_hold_ = false;
    return 0;
  }

  const Step& step = steps_[found];
  while (steps_[first_].stage < step.stage) first_++;
  if (!is_kernel && (!packet.bytes || !step.task.bytes)) counts_hold_ = false;
  const bool is_counted = is_kernel || counts_hold_;
  if (is_counted) left_[found] -= amount;
  if (is_kernel) counts_hold_ = sees_all_;
  for (size_t rival = first_; rival < end && (!is_counted || steps_[rival].stage == step.stage); rival++) {
    if (steps_[rival].stack != step.stack && fits(steps_[rival].task, packet)) return 0;
  }
  return step.stack;
}

}  // namespace rocprof_ts::stacks::graphs
