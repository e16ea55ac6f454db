// The executable graphs, each with the stacks that its nodes had when it was instantiated or last updated.
#pragma once

#include <optional>

#include "tracer/stacks/graphs/replay.h"
#include "tracer/stacks/graphs/sources.h"

namespace rocprof_ts::stacks::graphs {

class Instances {
 public:
  void add(uint64_t handle, Sources::Snapshot snapshot);
  // Its kernels have the launch's stack alone from then on.
  void remove(uint64_t handle);
  void update(uint64_t handle, const Nodes& nodes);

  // `node` is of the graph that was instantiated.
  void update_child(uint64_t handle, uint64_t node, const Nodes& nodes);
  void change(uint64_t handle, uint64_t node, const Task& task);
  void enable(uint64_t handle, uint64_t node, bool enabled);

  // `id` is the number by which causes name the instance.
  void begin_launch(uint64_t handle, uint32_t id);
  void end_launch(uint64_t handle, uint32_t packets);
  uint32_t stack_of(const Cause& cause, const Task& packet);

 private:
  struct Instance {
    Sources::Snapshot graph;
    std::unordered_map<uint64_t, Node*> by_handle;
    uint32_t id = 0;
    std::optional<Replay> replay;
    // With a full queue, packets are handled after their launch, and so perhaps after a change.
    int64_t unhandled = 0;
    bool is_in_doubt = false;                       // until a launch finds all earlier packets handled
    std::unordered_map<uint64_t, uint32_t> joined;  // by the two stacks
  };

  // `edit` returns whether the instance is still known.
  template <class Edit>
  void edit(uint64_t handle, Edit edit);
  template <class Edit>
  void edit_node(uint64_t handle, uint64_t node, Edit edit);
  void erase(uint64_t handle);

  Mutex mutex_;
  std::unordered_map<uint64_t, Instance> by_handle_;
  std::unordered_map<uint32_t, Instance*> by_id_;
};

}  // namespace rocprof_ts::stacks::graphs
