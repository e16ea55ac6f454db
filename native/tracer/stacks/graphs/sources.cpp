#include "tracer/stacks/graphs/sources.h"

#include "tracer/core/thread.h"
#include "tracer/stacks/stacks.h"

namespace rocprof_ts::stacks::graphs {

// A call takes none while recording is paused, but its node may be replayed after that.
uint32_t stack_of_call() {
  const Thread* thread = Thread::existing();
  return thread && thread->stack ? thread->stack : current();
}

void Sources::put(uint64_t node, const Source& source) {
  if (by_node_.emplace(node, source).second) by_graph_[source.graph].insert(node);
}

void Sources::add(const Queries& hip, uint64_t graph, uint64_t node, const Task& task) {
  const Source source{graph, task, stack_of_call(), hip.device(), 0};
  const std::lock_guard lock(mutex_);
  put(node, source);
}

void Sources::change(uint64_t node, const Task& task) {
  const std::lock_guard lock(mutex_);
  const auto found = by_node_.find(node);
  if (found == by_node_.end()) return;
  Source& source = found->second;
  source.stack = stack_after_change(source.stack, source.task, task);
  source.task = task;
}

void Sources::copy_nodes(const Queries& hip, const Nodes& originals, const Nodes& clones, uint64_t graph) {
  if (originals.size() != clones.size()) return;
  for (size_t index = 0; index < clones.size(); index++) {
    const auto found = by_node_.find(originals[index].handle);
    if (found == by_node_.end()) continue;
    Source source = found->second;
    source.graph = graph;
    source.child = hip.child_of(clones[index].handle);
    put(clones[index].handle, source);
    copy_nodes(hip, originals[index].children, clones[index].children, source.child);
  }
}

void Sources::copy(const Queries& hip, uint64_t original, uint64_t clone) {
  const Nodes originals = hip.nodes_of(original), clones = hip.nodes_of(clone);
  const std::lock_guard lock(mutex_);
  copy_nodes(hip, originals, clones, clone);
}

void Sources::add_child(const Queries& hip, uint64_t graph, uint64_t node, uint64_t original) {
  const uint64_t child = hip.child_of(node);
  copy(hip, original, child);
  const Source source{graph, {}, 0, hip.device(), child};
  const std::lock_guard lock(mutex_);
  put(node, source);
}

void Sources::erase_graph(uint64_t graph) {
  const auto members = by_graph_.extract(graph);
  if (!members) return;
  for (uint64_t node : members.mapped()) erase_graph(by_node_.extract(node).mapped().child);
}

void Sources::remove_node(uint64_t node) {
  const std::lock_guard lock(mutex_);
  const auto source = by_node_.extract(node);
  if (!source) return;
  by_graph_[source.mapped().graph].erase(node);
  erase_graph(source.mapped().child);
}

void Sources::remove_graph(uint64_t graph) {
  const std::lock_guard lock(mutex_);
  erase_graph(graph);
}

void Sources::describe(const Queries& hip, Nodes& nodes, std::unordered_set<int>& devices) {
  for (Node& node : nodes) {
    describe(hip, node.children, devices);
    if (const auto found = by_node_.find(node.handle); found != by_node_.end()) {
      node.task = found->second.task;
      node.stack = found->second.stack;
      devices.insert(found->second.device);
    } else {
      node.task = hip.task_of(node.handle);
    }
  }
}

Sources::Snapshot Sources::snapshot(const Queries& hip, uint64_t graph) {
  Snapshot snapshot{hip.nodes_of(graph), hip.order()};
  std::unordered_set<int> devices;
  const std::lock_guard lock(mutex_);
  describe(hip, snapshot.nodes, devices);
  // A segment also ends where the device changes, which HIP does not tell of every node.
  if (devices.size() > 1 && snapshot.order == Order::kSegments) snapshot.order = Order::kUnknown;
  return snapshot;
}

}  // namespace rocprof_ts::stacks::graphs
