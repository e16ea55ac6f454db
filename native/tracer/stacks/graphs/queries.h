// Asks HIP about a graph, past the tracer's wrappers. A query is made only after a call that succeeded, and
// only if it must succeed too, so that the thread's last error stays as it is.
#pragma once

#include "protocol/records.h"
#include "tracer/discovery/library.h"
#include "tracer/stacks/graphs/order.h"

namespace rocprof_ts::stacks::graphs {

// Of one loaded copy of HIP.
class Queries {
 public:
  // `find` gives a function that is not traced.
  Queries(const Library& library, const std::function<void*(Operation)>& find);

  struct Capture {
    uint64_t graph;  // 0 if the stream is not being captured
    uint64_t last_node;
  };
  Capture capture_on(uint64_t stream) const;

  // With handles, edges and children alone.
  Nodes nodes_of(uint64_t graph) const;
  // 0 if the node is of another type.
  uint64_t child_of(uint64_t node) const;
  // HIP does not tell a copy's ranges.
  Task task_of(uint64_t node) const;
  // From a hipKernelNodeParams, and from a hipMemsetParams.
  Task kernel_of(uint64_t parameters) const;
  static Task fill_of(uint64_t parameters);

  int device() const;
  Order order() const;

 private:
  using List = int(uint64_t owner, uint64_t* nodes, size_t* count);

  static std::vector<uint64_t> all(List* list, uint64_t owner);
  int type_of(uint64_t node) const;

  Order order_;
  int (*capture_info_)(uint64_t, int*, uint64_t*, uint64_t*, const uint64_t**, size_t*);
  List *roots_, *dependents_, *dependencies_;
  int (*type_)(uint64_t, int*);
  int (*child_)(uint64_t, uint64_t*);
  int (*kernel_)(uint64_t, void*);
  int (*fill_)(uint64_t, void*);
  const char* (*host_function_name_)(const void*, void*);
  const char* (*module_function_name_)(const void*);
  int (*device_)(int*);
  int (*version_)(int*);
};

// hipGraphNodeType
enum NodeType { kKernelNode = 0, kCopyNode = 1, kFillNode = 2, kGraphNode = 4 };

// For `height` rows of `width` bytes.
inline Task::Range rows(uint64_t start, uint64_t pitch, uint64_t width, uint64_t height) {
  return {start, pitch * (height - 1) + width};
}

}  // namespace rocprof_ts::stacks::graphs
