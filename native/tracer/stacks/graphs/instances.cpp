#include "tracer/stacks/graphs/instances.h"

#include <algorithm>

#include "generated/operations.h"
#include "tracer/core/session.h"
#include "tracer/stacks/stacks.h"

namespace rocprof_ts::stacks::graphs {
namespace {

bool is_recorded(Operation work) { return session::chosen_mode(work) & kRecord; }

// The instance keeps its edges, and takes the rest. Returns whether the nodes could be paired.
bool take_over(Nodes& kept, const Nodes& given, bool is_child) {
  if (kept.size() != given.size()) return false;
  for (size_t index = 0; index < kept.size(); index++) {
    // HIP pairs a child's nodes as they were made, which only the same edges vouch for.
    if (is_child && kept[index].edges != given[index].edges) return false;
    kept[index].task = given[index].task;
    kept[index].stack = given[index].stack;
    if (!take_over(kept[index].children, given[index].children, true)) return false;
  }
  return true;
}

Replay replay_of(const Sources::Snapshot& graph) {
  std::vector<Step> steps = steps_of(graph.nodes, graph.order);
  const bool sees_kernels = is_recorded(op::KERNEL_DISPATCH_COMPLETE);
  const auto is_unseen = [&](const Step& step) { return !sees_kernels && step.task.kind != Task::kCopy; };
  steps.erase(std::remove_if(steps.begin(), steps.end(), is_unseen), steps.end());
  return {std::move(steps), sees_kernels && is_recorded(op::MEMORY_COPY_HOST_TO_DEVICE)};
}

}  // namespace

void Instances::erase(uint64_t handle) {
  if (const auto instance = by_handle_.extract(handle)) by_id_.erase(instance.mapped().id);
}

void Instances::add(uint64_t handle, Sources::Snapshot snapshot) {
  const std::lock_guard lock(mutex_);
  erase(handle);
  Instance& instance = by_handle_[handle];
  instance.graph = std::move(snapshot);
  for (Node& node : instance.graph.nodes) instance.by_handle[node.handle] = &node;
}

void Instances::remove(uint64_t handle) {
  const std::lock_guard lock(mutex_);
  erase(handle);
}

template <class Edit>
void Instances::edit(uint64_t handle, Edit edit) {
  const std::lock_guard lock(mutex_);
  const auto found = by_handle_.find(handle);
  if (found == by_handle_.end()) return;
  Instance& instance = found->second;
  instance.replay.reset();
  instance.is_in_doubt = true;
  if (!edit(instance)) erase(handle);
}

template <class Edit>
void Instances::edit_node(uint64_t handle, uint64_t node, Edit edit_found) {
  edit(handle, [&](Instance& instance) {
    const auto found = instance.by_handle.find(node);
    return found != instance.by_handle.end() && edit_found(*found->second);
  });
}

void Instances::update(uint64_t handle, const Nodes& nodes) {
  edit(handle, [&](Instance& instance) { return take_over(instance.graph.nodes, nodes, false); });
}

void Instances::update_child(uint64_t handle, uint64_t node, const Nodes& nodes) {
  edit_node(handle, node, [&](Node& found) { return take_over(found.children, nodes, true); });
}

void Instances::change(uint64_t handle, uint64_t node, const Task& task) {
  edit_node(handle, node, [&](Node& found) {
    found.stack = stack_after_change(found.stack, found.task, task);
    found.task = task;
    return !found.is_graph;
  });
}

void Instances::enable(uint64_t handle, uint64_t node, bool enabled) {
  edit_node(handle, node, [&](Node& found) {
    found.disabled = !enabled;
    return true;
  });
}

void Instances::begin_launch(uint64_t handle, uint32_t id) {
  const std::lock_guard lock(mutex_);
  const auto found = by_handle_.find(handle);
  if (found == by_handle_.end()) return;
  Instance& instance = found->second;
  by_id_[instance.id = id] = &instance;
  if (instance.unhandled == 0) instance.is_in_doubt = false;
  if (!instance.replay) instance.replay.emplace(replay_of(instance.graph));
}

void Instances::end_launch(uint64_t handle, uint32_t packets) {
  const std::lock_guard lock(mutex_);
  if (const auto found = by_handle_.find(handle); found != by_handle_.end())
    found->second.unhandled += packets;
}

uint32_t Instances::stack_of(const Cause& cause, const Task& packet) {
  const std::lock_guard lock(mutex_);
  const auto found = by_id_.find(cause.graph);
  if (found == by_id_.end()) return cause.stack;
  Instance& instance = *found->second;
  instance.unhandled--;
  if (instance.is_in_doubt || !instance.replay) return cause.stack;
  const uint32_t captured = instance.replay->stack_of(cause.node, packet);
  uint32_t& both = instance.joined[uint64_t{cause.stack} << 32 | captured];
  if (!both) both = joined(cause.stack, captured);
  return both;
}

}  // namespace rocprof_ts::stacks::graphs
