// The order in which HIP submits a graph's nodes, after clr's hip_graph_internal.cpp.
#pragma once

#include "tracer/stacks/graphs/node.h"

namespace rocprof_ts::stacks::graphs {

enum class Order {
  kUnknown,
  kBreadthFirst,  // up to HIP 6.2
  kDepthFirst,    // from 6.3
  kSegments,      // 7.2: breadth first over the stretches between forks and joins
};

// A node that gives the GPU work. Stages follow each other, but the steps of one may come in any order.
struct Step {
  Task task;
  uint32_t stack, stage;
};

std::vector<Step> steps_of(const Nodes& nodes, Order order);

}  // namespace rocprof_ts::stacks::graphs
