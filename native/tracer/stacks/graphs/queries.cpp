#include "tracer/stacks/graphs/queries.h"

#include <cstdlib>
#include <cstring>
#include <unordered_map>

#include "generated/operations.h"

namespace rocprof_ts::stacks::graphs {
namespace {

constexpr int kCopyFromSymbolNode = 12, kCopyToSymbolNode = 13;

struct KernelParameters {
  uint32_t workgroup[3];
  void* extra;
  const void* function;
  uint32_t workgroups[3];
  void* arguments;
  uint32_t shared_bytes;
};

struct FillParameters {
  uint64_t destination;
  uint32_t element_bytes;
  uint64_t height, pitch;
  uint32_t value;
  uint64_t width;
};

// Patch releases have changed the order, so the library's own texts tell it better than its version.
Order order_in(const Library& library) {
  constexpr const char* kQueues = "DEBUG_HIP_FORCE_GRAPH_QUEUES";
  if (getenv(kQueues) || getenv("DEBUG_HIP_GRAPH_SEGMENT_SCHEDULING")) return Order::kUnknown;
  if (library.has_constant("Falling back to classic scheduling")) return Order::kSegments;
  if (library.has_constant("No execution paths found")) return Order::kUnknown;
  return library.has_constant(kQueues) ? Order::kDepthFirst : Order::kBreadthFirst;
}

}  // namespace

Queries::Queries(const Library& library, const std::function<void*(Operation)>& find)
    : order_(order_in(library)) {
  const auto bind = [&](auto*& function, Operation operation) {
    function = reinterpret_cast<std::remove_reference_t<decltype(function)>>(find(operation));
  };
  bind(capture_info_, op::hipStreamGetCaptureInfo_v2);
  bind(roots_, op::hipGraphGetRootNodes);
  bind(dependents_, op::hipGraphNodeGetDependentNodes);
  bind(dependencies_, op::hipGraphNodeGetDependencies);
  bind(type_, op::hipGraphNodeGetType);
  bind(child_, op::hipGraphChildGraphNodeGetGraph);
  bind(kernel_, op::hipGraphKernelNodeGetParams);
  bind(fill_, op::hipGraphMemsetNodeGetParams);
  bind(host_function_name_, op::hipKernelNameRefByPtr);
  bind(module_function_name_, op::hipKernelNameRef);
  bind(device_, op::hipGetDevice);
  bind(version_, op::hipRuntimeGetVersion);
}

Queries::Capture Queries::capture_on(uint64_t stream) const {
  constexpr int kActive = 1;
  int status = 0;
  uint64_t id, graph = 0;
  const uint64_t* last = nullptr;
  size_t count = 0;
  if (capture_info_(stream, &status, &id, &graph, &last, &count) != 0 || status != kActive) return {};
  return {graph, count == 1 ? *last : 0};
}

std::vector<uint64_t> Queries::all(List* list, uint64_t owner) {
  size_t count = 0;
  list(owner, nullptr, &count);
  std::vector<uint64_t> nodes(count);
  if (count > 0) list(owner, nodes.data(), &count);
  return nodes;
}

Nodes Queries::nodes_of(uint64_t graph) const {
  std::vector<uint64_t> handles = all(roots_, graph);
  std::vector<std::vector<uint64_t>> dependents;
  std::unordered_map<uint64_t, size_t> waiting;
  std::unordered_map<uint64_t, uint32_t> indices;
  for (uint32_t index = 0; index < handles.size(); index++) {
    indices[handles[index]] = index;
    for (uint64_t next : dependents.emplace_back(all(dependents_, handles[index]))) {
      const auto [count, is_new] = waiting.try_emplace(next);
      if (is_new) dependencies_(next, nullptr, &count->second);
      if (--count->second == 0) handles.push_back(next);
    }
  }
  Nodes nodes(handles.size());
  for (uint32_t index = 0; index < nodes.size(); index++) {
    Node& node = nodes[index];
    node.handle = handles[index];
    // A graph that is not instantiated yet may have a cycle.
    for (uint64_t next : dependents[index]) {
      if (indices.count(next)) node.edges.push_back(indices[next]);
    }
    if (const uint64_t child = child_of(node.handle)) {
      node.is_graph = true;
      node.children = nodes_of(child);
    }
  }
  return nodes;
}

int Queries::type_of(uint64_t node) const {
  int type = -1;
  type_(node, &type);
  return type;
}

uint64_t Queries::child_of(uint64_t node) const {
  uint64_t graph = 0;
  if (type_of(node) == kGraphNode) child_(node, &graph);
  return graph;
}

Task Queries::task_of(uint64_t node) const {
  uint64_t parameters[32] = {};  // with room for fields that a later HIP may add
  Task task{};
  switch (type_of(node)) {
    case kKernelNode:
      kernel_(node, parameters);
      return kernel_of(uintptr_t(parameters));
    case kFillNode:
      fill_(node, parameters);
      return fill_of(uintptr_t(parameters));
    case kCopyNode:
    case kCopyFromSymbolNode:
    case kCopyToSymbolNode:
      task.kind = Task::kCopy;
  }
  return task;
}

Task Queries::kernel_of(uint64_t parameters) const {
  KernelParameters kernel;
  memcpy(&kernel, reinterpret_cast<const void*>(parameters), sizeof kernel);
  // HIP too takes for a module's function whatever was not registered as the host's.
  const char* name = host_function_name_(kernel.function, nullptr);
  if (!name && kernel.function) name = module_function_name_(kernel.function);
  Task task{};
  task.kind = Task::kKernel;
  task.name = hash_of(name ? name : "");
  for (int axis = 0; axis < 3; axis++) {
    task.workgroup[axis] = kernel.workgroup[axis];
    task.grid[axis] = kernel.workgroup[axis] * kernel.workgroups[axis];
  }
  return task;
}

Task Queries::fill_of(uint64_t parameters) {
  FillParameters fill;
  memcpy(&fill, reinterpret_cast<const void*>(parameters), sizeof fill);
  const uint64_t width = fill.width * fill.element_bytes;
  Task task{};
  task.kind = Task::kFill;
  task.destination = rows(fill.destination, fill.pitch, width, fill.height);
  task.bytes = width * fill.height;
  return task;
}

int Queries::device() const {
  int device = 0;
  device_(&device);
  return device;
}

Order Queries::order() const {
  constexpr int kFirstUnknownVersion = 70'300'000;
  int version = 0;
  version_(&version);
  return version < kFirstUnknownVersion ? order_ : Order::kUnknown;
}

}  // namespace rocprof_ts::stacks::graphs
