// The stack that made each node of the graphs that the program is building.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "tracer/core/mutex.h"
#include "tracer/stacks/graphs/queries.h"

namespace rocprof_ts::stacks::graphs {

class Sources {
 public:
  // A node keeps the stack that it has.
  void add(const Queries& hip, uint64_t graph, uint64_t node, const Task& task);
  void change(uint64_t node, const Task& task);
  // For a graph that HIP has cloned.
  void copy(const Queries& hip, uint64_t original, uint64_t clone);
  // For a node that holds a clone of `original`.
  void add_child(const Queries& hip, uint64_t graph, uint64_t node, uint64_t original);
  void remove_node(uint64_t node);
  void remove_graph(uint64_t graph);

  struct Snapshot {
    Nodes nodes;
    Order order;
  };
  Snapshot snapshot(const Queries& hip, uint64_t graph);

 private:
  struct Source {
    uint64_t graph;
    Task task;
    uint32_t stack;
    int device;
    uint64_t child;
  };

  void put(uint64_t node, const Source& source);
  void copy_nodes(const Queries& hip, const Nodes& originals, const Nodes& clones, uint64_t graph);
  void erase_graph(uint64_t graph);
  void describe(const Queries& hip, Nodes& nodes, std::unordered_set<int>& devices);

  Mutex mutex_;
  std::unordered_map<uint64_t, Source> by_node_;
  std::unordered_map<uint64_t, std::unordered_set<uint64_t>> by_graph_;
};

// The stack of the HIP call that is open.
uint32_t stack_of_call();

// The stack of a node whose parameters the open call sets. The line that captured another kernel is not its.
inline uint32_t stack_after_change(uint32_t stack, const Task& before, const Task& after) {
  return before.name == after.name ? stack : stack_of_call();
}

}  // namespace rocprof_ts::stacks::graphs
