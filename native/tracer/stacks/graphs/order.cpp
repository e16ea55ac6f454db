#include "tracer/stacks/graphs/order.h"

#include <algorithm>
#include <numeric>

namespace rocprof_ts::stacks::graphs {
namespace {

using Indices = std::vector<uint32_t>;

Indices dependency_counts(const Nodes& nodes) {
  Indices counts(nodes.size());
  for (const Node& node : nodes) {
    for (uint32_t next : node.edges) counts[next]++;
  }
  return counts;
}

Indices roots_of(const Indices& dependencies) {
  Indices roots;
  for (uint32_t node = 0; node < dependencies.size() && !dependencies[node]; node++) roots.push_back(node);
  return roots;
}

// If `waits`, a node is passed over until all that it depends on have had their turn.
Indices depth_first(const Nodes& nodes, bool waits) {
  Indices waiting = dependency_counts(nodes), ahead = roots_of(waiting), order;
  std::reverse(ahead.begin(), ahead.end());
  std::vector<bool> visited(nodes.size());
  while (!ahead.empty()) {
    const uint32_t node = ahead.back();
    ahead.pop_back();
    if (visited[node] || (waits && waiting[node])) continue;
    visited[node] = true;
    order.push_back(node);
    for (uint32_t next : nodes[node].edges) waiting[next]--;
    ahead.insert(ahead.end(), nodes[node].edges.rbegin(), nodes[node].edges.rend());
  }
  return order;
}

// Also counts the segments. HIP numbers them depth first, and releases those that are ready by number.
Indices by_segments(const Nodes& nodes, size_t& segments) {
  Indices number(nodes.size()), order;
  uint32_t found = 0;
  for (uint32_t node : depth_first(nodes, false)) number[node] = found++;
  const Indices dependencies = dependency_counts(nodes);
  const auto goes_on = [&](const Node& node) {
    return node.edges.size() == 1 && dependencies[node.edges[0]] == 1 && !node.is_graph &&
           !nodes[node.edges[0]].is_graph;
  };
  Indices waiting = dependencies, heads = roots_of(dependencies);
  for (segments = 0; segments < heads.size(); segments++) {
    order.push_back(heads[segments]);
    while (goes_on(nodes[order.back()])) order.push_back(nodes[order.back()].edges[0]);
    const size_t known = heads.size();
    for (uint32_t next : nodes[order.back()].edges) {
      if (--waiting[next] == 0) heads.push_back(next);
    }
    std::sort(heads.begin() + known, heads.end(), [&](auto a, auto b) { return number[a] < number[b]; });
  }
  return order;
}

Order order_for(const Nodes& nodes, Order order) {
  if (order == Order::kSegments) {
    // HIP gives up on segments if they are many and short.
    size_t segments;
    by_segments(nodes, segments);
    if (segments >= 16 && nodes.size() < 8 * segments) order = Order::kDepthFirst;
  }
  // Around child graphs, HIP 6.3 and 6.4 do not always go depth first.
  const bool has_child = std::any_of(nodes.begin(), nodes.end(), [](const Node& it) { return it.is_graph; });
  return order == Order::kDepthFirst && has_child ? Order::kUnknown : order;
}

Indices sequence_of(const Nodes& nodes, Order order) {
  size_t segments;
  if (order == Order::kSegments) return by_segments(nodes, segments);
  if (order == Order::kDepthFirst) return depth_first(nodes, true);
  Indices sequence(nodes.size());
  std::iota(sequence.begin(), sequence.end(), 0);
  return sequence;
}

// For each node, whether every other comes either before it or after it in any order.
std::vector<bool> fixed_nodes(const Nodes& nodes) {
  std::vector<bool> fixed;
  // The furthest node that is reached from before. A leaf reaches past the end.
  size_t reach = std::max<size_t>(roots_of(dependency_counts(nodes)).size(), 1) - 1;
  for (const Node& node : nodes) {
    fixed.push_back(reach <= fixed.size());
    if (node.edges.empty()) reach = nodes.size();
    for (size_t next : node.edges) reach = std::max(reach, next);
  }
  return fixed;
}

struct Flattening {
  const Order order;
  std::vector<Step> steps{};
  uint32_t stage = 0;

  void add(const Nodes& nodes, bool has_place) {
    const std::vector<bool> fixed = fixed_nodes(nodes);
    for (uint32_t index : sequence_of(nodes, order)) {
      const Node& node = nodes[index];
      const bool is_placed = has_place && (order != Order::kUnknown || fixed[index]);
      stage += is_placed;
      if (node.is_graph) add(node.children, is_placed);
      if (node.task.kind != Task::kOther && !node.disabled) steps.push_back({node.task, node.stack, stage});
      stage += is_placed;
    }
  }
};

}  // namespace

std::vector<Step> steps_of(const Nodes& nodes, Order order) {
  Flattening flattening{order_for(nodes, order)};
  flattening.add(nodes, true);
  return std::move(flattening.steps);
}

}  // namespace rocprof_ts::stacks::graphs
