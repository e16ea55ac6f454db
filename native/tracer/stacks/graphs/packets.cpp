// Says what a packet or copy of a graph's launch does, for it to be matched with its node.
#include <cstring>

#include "tracer/hsa/copies/copy_kernels.h"
#include "tracer/hsa/kernel_table.h"
#include "tracer/stacks/graphs/graphs.h"
#include "tracer/stacks/graphs/instances.h"

namespace rocprof_ts::stacks::graphs {
namespace {

using hsa::allocations::Place;

// In place of an id, a kernel has the hash of its name. One of HIP's own has one of these.
struct Names : hsa::KernelTable {};
enum OwnKernel : uint32_t { kCopies = 1, kFillsLinear, kFills, kServes };

uint32_t name_of(std::string_view symbol) {
  const auto starts_with = [&](std::string_view start) { return symbol.substr(0, start.size()) == start; };
  if (symbol == "__amd_rocclr_fillBufferAligned.kd") return kFillsLinear;
  if (starts_with("__amd_rocclr_fill")) return kFills;
  if (starts_with("__amd_rocclr_copy")) return kCopies;
  if (starts_with("__amd_rocclr_")) return kServes;
  return hash_of(symbol.substr(0, symbol.rfind(".kd")));
}

Task copy_of(const Place& source, const Place& destination, uint64_t bytes) {
  Task task{};
  task.kind = Task::kCopy;
  task.destination = {destination.address, destination.is_host ? 0 : bytes};
  task.source = {source.address, source.is_host ? 0 : bytes};
  task.bytes = bytes;
  return task;
}

// From HIP 6.2: the start, the pattern, two sizes, and the end. Before, four pointers of which one is set.
void read_fill(const hsa::Packet& packet, Task& task) {
  uint64_t words[4];
  memcpy(words, reinterpret_cast<const void*>(packet.arguments), sizeof words);
  if (!words[0] || words[3] <= words[0]) return;
  task.bytes = words[3] - words[0];
  task.destination = {words[0], task.bytes};
}

Task task_of(const hsa::Packet& packet, const DispatchRecord& record) {
  Task task{};
  switch (const uint32_t name = per_process<Names>().find(packet.kernel_object)) {
    case kCopies:
      if (const auto ends = hsa::copy_kernels::ends_of(packet))
        return copy_of(ends->source, ends->destination, ends->bytes);
      task.kind = Task::kCopy;
      break;
    case kFillsLinear:
      if (packet.arguments) read_fill(packet, task);
      [[fallthrough]];
    case kFills:
      task.kind = Task::kFill;
      break;
    case kServes:
      break;
    default:
      task.kind = Task::kKernel;
      task.name = name;
      memcpy(task.grid, record.grid, sizeof task.grid);
  }
  return task;
}

void join(Cause& cause, const Task& task) {
  const KeepErrno keep_errno;
  cause.stack = per_process<Instances>().stack_of(cause, task);
}

}  // namespace

void add_kernel(uint64_t kernel_object, std::string_view symbol) {
  if (wanted()) per_process<Names>().set(kernel_object, name_of(symbol));
}

void join_stack(const hsa::Packet& packet, DispatchRecord& record) {
  join(record.cause, task_of(packet, record));
}

void join_stack(const Place& source, const Place& destination, CopyRecord& record) {
  join(record.cause, copy_of(source, destination, record.bytes));
}

}  // namespace rocprof_ts::stacks::graphs
