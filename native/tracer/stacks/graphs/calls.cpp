// What each HIP call means for the stacks of graphs' nodes.
#include <array>
#include <map>
#include <utility>

#include "tracer/hip/scope.h"
#include "tracer/hsa/queues/claims.h"
#include "tracer/stacks/graphs/functions.h"
#include "tracer/stacks/graphs/graphs.h"
#include "tracer/stacks/graphs/instances.h"

namespace rocprof_ts::stacks::graphs {
namespace {

// For each operation, its place in kFunctions plus one.
constexpr auto kPlaces = [] {
  std::array<uint8_t, kOperationCount + 1> places{};
  for (size_t index = 0; index < std::size(kFunctions); index++)
    places[kFunctions[index].operation] = index + 1;
  return places;
}();

const Function& function_of(const HipCall& call) { return kFunctions[kPlaces[call.operation] - 1]; }

Sources& sources() { return per_process<Sources>(); }
Instances& instances() { return per_process<Instances>(); }

uint64_t word_at(uint64_t address) { return *reinterpret_cast<const uint64_t*>(address); }

// The graph of each open capture, by the stream that began it, and by the thread if that is its own stream.
struct Captures {
  Mutex mutex;
  std::map<std::pair<uint64_t, const void*>, uint64_t> graphs;
  std::atomic<bool> any{false};
};

// 0 for the null and the legacy stream, which cannot be captured, and about which HIP refuses to be asked.
uint64_t stream_of(const HipCall& call) {
  const hip::Meaning& meaning = kMeanings[call.operation];
  const uint64_t stream =
      function_of(call).action == kQueue ? hip::stream_of(meaning, call.words) : call.words[0];
  if (stream >= hip::kPerThreadStream) return stream;
  return call.per_thread || meaning.per_thread ? hip::kPerThreadStream : 0;
}

// Returns the graph that the stream had before.
uint64_t set_capture(uint64_t stream, uint64_t graph) {
  Captures& captures = per_process<Captures>();
  const std::pair key(stream, stream == hip::kPerThreadStream ? &hip::outermost : nullptr);
  const std::lock_guard lock(captures.mutex);
  const uint64_t before = std::exchange(captures.graphs[key], graph);
  if (!graph) captures.graphs.erase(key);
  captures.any = !captures.graphs.empty();
  return before;
}

// What a call says of a node.
struct Given {
  Task task;
  uint64_t child;
};

Given given(const Queries& hip, Form form, const uint64_t* words) {
  Task copy{};
  copy.kind = Task::kCopy;
  switch (form) {
    case kKernel:
      return {hip.kernel_of(words[0]), 0};
    case kFill:
      return {Queries::fill_of(words[0]), 0};
    case kLinearCopy:
      copy.destination = {words[0], words[2]};
      copy.source = {words[1], words[2]};
      copy.bytes = words[2];
      return {copy, 0};
    case kPitchedCopy:
      copy.destination = rows(words[0], words[1], words[4], words[5]);
      copy.source = rows(words[2], words[3], words[4], words[5]);
      copy.bytes = words[4] * words[5];
      return {copy, 0};
    case kOtherCopy:
      return {copy, 0};
    case kChild:
      return {{}, words[0]};
    case kAnyNode: {
      const uint64_t parameters = words[0] + 16;
      const auto type = uint32_t(word_at(words[0]));
      if (type == kGraphNode) return {{}, word_at(parameters)};
      const Form inner = type == kKernelNode ? kKernel : type == kFillNode ? kFill : kOtherCopy;
      return type <= kFillNode ? given(hip, inner, &parameters) : Given{};
    }
    default:
      return {};
  }
}

void note_queued(const HipCall& call, Form form) {
  const uint64_t stream = stream_of(call);
  const auto [graph, node] = stream ? call.hip.capture_on(stream) : Queries::Capture{};
  if (!node) return;
  // A call that has nothing to do adds no node, and the last is then another call's.
  const Task task = call.hip.task_of(node);
  if (task.kind != (form == kKernel ? Task::kKernel : form == kFill ? Task::kFill : Task::kCopy)) return;
  sources().add(call.hip, graph, node,
                task.kind == Task::kCopy ? given(call.hip, form, call.words).task : task);
}

void note_success(const HipCall& call) {
  const auto [operation, action, form, shift] = function_of(call);
  const Queries& hip = call.hip;
  const uint64_t* words = call.words;
  switch (action) {
    case kBeginCapture:
      if (const uint64_t stream = stream_of(call)) set_capture(stream, hip.capture_on(stream).graph);
      break;
    case kEndCapture:
      set_capture(stream_of(call), 0);
      break;
    case kQueue:
      if (per_process<Captures>().any) note_queued(call, form);
      break;
    case kAddNode:
      if (const auto [task, child] = given(hip, form, words + 4); child)
        sources().add_child(hip, words[1], word_at(words[0]), child);
      else
        sources().add(hip, words[1], word_at(words[0]), task);
      break;
    case kSetNode:
      if (const auto [task, child] = given(hip, form, words + 1); child)
        sources().remove_node(words[0]);
      else
        sources().change(words[0], task);
      break;
    case kClone:
      sources().copy(hip, words[1], word_at(words[0]));
      break;
    case kInstantiate:
      instances().add(word_at(words[0]), sources().snapshot(hip, words[1]));
      break;
    case kUpdate:
      instances().update(words[0], sources().snapshot(hip, words[1]).nodes);
      break;
    case kSetInstance:
      if (const auto [task, child] = given(hip, form, words + 2); child)
        instances().update_child(words[0], words[1], sources().snapshot(hip, child).nodes);
      else
        instances().change(words[0], words[1], task);
      break;
    case kEnable:
      instances().enable(words[0], words[1], uint32_t(words[2]));
      break;
    default:
      break;
  }
}

// Null unless the thread is in a launch whose work is recorded.
Thread* launching_thread() {
  Thread* thread = Thread::existing();
  return thread && thread->hip.graph && !hip::outermost.paused ? thread : nullptr;
}

}  // namespace

bool wanted() {
  return (session::chosen_mode(op::KERNEL_DISPATCH_COMPLETE) |
          session::chosen_mode(op::MEMORY_COPY_HOST_TO_DEVICE)) &
         kStack;
}

bool follows(Operation operation) { return kPlaces[operation]; }

// A handle is forgotten before the call that frees it, since another thread can have it right after.
void before(const HipCall& call) {
  const KeepErrno keep_errno;
  switch (function_of(call).action) {
    case kDestroyNode:
      return sources().remove_node(call.words[0]);
    case kDestroyGraph:
      return sources().remove_graph(call.words[0]);
    case kDestroyInstance:
      return instances().remove(call.words[0]);
    case kLaunch:
      if (Thread* thread = launching_thread()) instances().begin_launch(call.words[0], thread->hip.graph);
      break;
    default:
      break;
  }
}

void after(const HipCall& call, bool succeeded) {
  const KeepErrno keep_errno;
  const Action action = function_of(call).action;
  if (action == kLaunch) {
    if (Thread* thread = launching_thread())
      instances().end_launch(call.words[0], hsa::Claims::next_node(*thread));
  } else if (succeeded) {
    note_success(call);
  } else if (action == kEndCapture) {
    sources().remove_graph(set_capture(stream_of(call), 0));
  } else if (action == kUpdate && call.words[2] && word_at(call.words[2])) {
    // HIP has updated the nodes before the one that it names.
    instances().remove(call.words[0]);
  }
}

}  // namespace rocprof_ts::stacks::graphs
