#include "tracer/hsa/scratch.h"

#include <utility>

#include "tracer/hsa/memory_record.h"
#include "tracer/hsa/queues/queue_registry.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa::scratch {
namespace {

using Listener = Status (*)(const ScratchEvent*);

// The tools table has a start and an end slot for each of these, in this order.
constexpr Operation kOperations[] = {op::SCRATCH_MEMORY_ALLOC, op::SCRATCH_MEMORY_FREE,
                                     op::SCRATCH_MEMORY_ASYNC_RECLAIM};
constexpr size_t kSlots = 2 * std::size(kOperations);

Listener other_tools[kSlots];
// One for each operation, as a free can happen inside an allocation.
THREAD_LOCAL uint64_t starts[std::size(kOperations)];

template <size_t kSlot>
Status listen(const ScratchEvent* event) {
  constexpr Operation kOperation = kOperations[kSlot / 2];
  if constexpr (kSlot % 2 == 0) {
    starts[kSlot / 2] = session::ticks();
  } else {
    publish_memory(kOperation, starts[kSlot / 2], [&](MemoryRecord& record) {
      const auto [agent, id] = registry().identity_of(event->queue);
      record.agent = agent ? node_of(agent) : kNoAgent;
      record.queue = id;
      record.flags = event->flags;
      if (kOperation == op::SCRATCH_MEMORY_ALLOC) record.bytes = event->bytes;
    });
  }
  return other_tools[kSlot] ? other_tools[kSlot](event) : kSuccess;
}

}  // namespace

void hook() {
  TableHeader* tools = sub_table(SubTable::kTools);
  if (!tools || tools->slot_count() < kSlots) return;
  constexpr Listener kListeners[kSlots] = {listen<0>, listen<1>, listen<2>, listen<3>, listen<4>, listen<5>};
  for (size_t slot = 0; slot < kSlots; slot++) {
    auto& installed = reinterpret_cast<Listener&>(tools->slots()[slot]);
    if (installed != kListeners[slot]) other_tools[slot] = std::exchange(installed, kListeners[slot]);
  }
}

}  // namespace rocprof_ts::hsa::scratch
