// What is kept of a graph, so that the packets of a launch can be told apart.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

namespace rocprof_ts::stacks::graphs {

// What a node or a packet has the GPU do.
struct Task {
  enum Kind : uint8_t { kOther, kKernel, kCopy, kFill };

  // `span` is 0 if the range is not known, and for a packet also if it lies on the host, where HIP may stage.
  struct Range {
    uint64_t start, span;
  };

  Kind kind;
  uint32_t name;                   // a kernel's, hashed
  uint32_t grid[3], workgroup[3];  // in work-items
  Range destination, source;
  uint64_t bytes;  // 0 if not known
};

// Never the value of a Task::Kind, nor 0.
inline uint32_t hash_of(std::string_view name) { return uint32_t(std::hash<std::string_view>{}(name)) | 8; }

struct Node {
  uint64_t handle;
  Task task;
  uint32_t stack;
  bool disabled;
  std::vector<uint32_t> edges;  // to the nodes that depend on it, in the order in which they were added
  bool is_graph;
  std::vector<Node> children;
};

// Breadth first, each node behind all that it depends on. hipGraphExecUpdate pairs nodes in this order.
using Nodes = std::vector<Node>;

}  // namespace rocprof_ts::stacks::graphs
