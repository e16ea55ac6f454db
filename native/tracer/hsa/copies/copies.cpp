#include "tracer/hsa/copies/copies.h"

#include "tracer/api/wrapper.h"
#include "tracer/hsa/allocations.h"
#include "tracer/hsa/cause.h"
#include "tracer/hsa/copies/pending_copies.h"
#include "tracer/hsa/harvester.h"
#include "tracer/hsa/queues/claims.h"
#include "tracer/hsa/queues/profiling.h"
#include "tracer/hsa/runtime.h"
#include "tracer/stacks/graphs/graphs.h"

namespace rocprof_ts::hsa::copies {
namespace {

using allocations::Place;

struct Transfer {
  Place source, destination;
  uint64_t bytes;

  Operation operation() const {
    return Operation(op::MEMORY_COPY_HOST_TO_HOST + 2 * !source.is_host + !destination.is_host);
  }
};

bool another_tool_swaps_signals();

// The agents of a call only choose the engine: HIP 7 names its stream's GPU for both ends of a peer copy.
Place end_at(const void* address, Handle agent) { return allocations::place_of(uintptr_t(address), agent); }

PendingCopies& pending() { return per_process<PendingCopies>(); }

void describe(const Transfer& transfer, Thread& thread, CopyRecord& record) {
  const auto& [source, destination, bytes] = transfer;
  record.header = RecordHeader::of(RecordType::kCopy, transfer.operation(), sizeof record);
  record.agent = destination.agent;
  record.source_agent = source.agent;
  record.source = source.address;
  record.destination = destination.address;
  record.bytes = bytes;
  record.host_memory =
      hip::outermost.open ? allocations::host_memory(source, destination) : HostMemory::kUnknown;
  note_cause(thread, record.cause);
  if (record.cause.graph) {
    record.cause.node = Claims::next_node(thread);
    thread.hip.next_node++;
  }
  if (takes_stack(transfer.operation())) {
    complete_stack(thread, record.cause);
    if (record.cause.graph) stacks::graphs::join_stack(source, destination, record);
  }
  record.enqueued = session::ticks();
}

// For the transfers that end with one signal. Null if they are to go to the runtime as they are.
Copy* prepare(const Transfer* transfers, size_t count, Handle signal) {
  const Transfer* const end = transfers + count;
  // A copy of no bytes never signals.
  bool signals = false, any_recorded = false;
  const auto is_recorded = [](const Transfer& it) {
    return it.bytes > 0 && hip::records_work(it.operation());
  };
  for (const Transfer* transfer = transfers; transfer < end; transfer++) {
    signals |= transfer->bytes > 0;
    any_recorded |= is_recorded(*transfer);
  }
  if (!signal || !signals) return nullptr;
  Thread* thread = any_recorded ? Thread::current() : nullptr;
  Copy* copy =
      thread ? pending().take(signal, hip::outermost.open && !another_tool_swaps_signals()) : nullptr;
  if (!copy) {
    if (thread) thread->ring.drop();
    profiling::forget(profiling::Work::kCopy, signal);
    return nullptr;
  }
  for (const Transfer* transfer = transfers; transfer < end; transfer++) {
    if (count == 1 || is_recorded(*transfer)) describe(*transfer, *thread, copy->records.emplace_back());
  }
  return copy;
}

void settle(Copy* copy, Status status) {
  if (!copy) return;
  if (status != kSuccess) return pending().give_back(*copy);
  for (CopyRecord& record : copy->records) ensure_correlation(record.cause);
  pending().submitted(*copy);
  harvester::start();
}

// `submit` makes the copy with the signal that it is given.
template <class Submit>
Status traced(const Place& source, const Place& destination, uint64_t bytes, Handle signal, Submit submit) {
  const Transfer transfer{source, destination, bytes};
  Copy* copy = prepare(&transfer, 1, signal);
  const Status status = submit(copy ? copy->completion() : signal);
  settle(copy, status);
  return status;
}

// The call on a chosen engine has two more parameters.
template <Operation kOperation, class... More>
HOT_PATH Status copy_linear(void* to, Handle to_agent, const void* from, Handle from_agent, size_t bytes,
                            uint32_t waits, const Handle* after, Handle signal, More... more) {
  return traced(end_at(from, from_agent), end_at(to, to_agent), bytes, signal, [&](Handle completion) {
    return call(kOperation, to, to_agent, from, from_agent, bytes, waits, after, completion, more...);
  });
}

// A tool that swaps signals gives us its own signals, which it reuses or destroys without a look that we
// would see. The runtime may load one after us, so only the table at the time of a copy tells.
bool another_tool_swaps_signals() {
  constexpr Operation kCopy = op::hsa_amd_memory_async_copy;
  void* const wrapper = api::hsa_amd.slots[kCopy - api::hsa_amd.first_operation].wrapper(0);
  void* const outermost = *slots[kCopy] == wrapper ? originals[0][kCopy] : *slots[kCopy];
  return outermost != reinterpret_cast<void*>(copy_linear<kCopy>);
}

// This call names only the agent that does the work, so the memory has to tell whose it is.
Place corner_of(const PitchedPointer& memory, const Extent& offset, bool is_host, Handle worker) {
  const char* address = memory.base + offset.x + offset.y * memory.pitch + offset.z * memory.slice;
  return end_at(address, is_host ? 0 : worker);
}

Status copy_rectangle(const PitchedPointer* to, const Extent* to_offset, const PitchedPointer* from,
                      const Extent* from_offset, const Extent* range, Handle agent, uint32_t direction,
                      uint32_t waits, const Handle* after, Handle signal) {
  constexpr uint32_t kToDevice = 1, kFromDevice = 2;
  const auto submit = [&](Handle completion) {
    return call(op::hsa_amd_memory_async_copy_rect, to, to_offset, from, from_offset, range, agent, direction,
                waits, after, completion);
  };
  if (!to || !to_offset || !from || !from_offset || !range) return submit(signal);
  return traced(corner_of(*from, *from_offset, !(direction & kFromDevice), agent),
                corner_of(*to, *to_offset, !(direction & kToDevice), agent),
                uint64_t{range->x} * range->y * range->z, signal, submit);
}

std::vector<Transfer> transfers_of(const BatchedCopy& copy) {
  if (copy.entries == 0)
    return {{end_at(copy.source, copy.source_agent), end_at(copy.destination, copy.destination_agent),
             copy.bytes}};
  const auto* sources = static_cast<const void* const*>(copy.source);
  const auto* destinations = static_cast<const void* const*>(copy.destination);
  const auto* agents = reinterpret_cast<const Handle*>(copy.destination_agent);
  const auto* sizes = reinterpret_cast<const uint64_t*>(copy.bytes);
  std::vector<Transfer> transfers;
  // The runtime refuses a null array.
  for (uint16_t index = 0; sources && destinations && agents && sizes && index < copy.entries; index++) {
    transfers.push_back({end_at(sources[index], copy.source_agent),
                         end_at(destinations[index], agents[index]), sizes[index]});
  }
  return transfers;
}

// After 7.2. Only linear copies, type 0, have a layout that we know.
Status copy_batch(const BatchedCopy* entries, uint32_t count, uint32_t waits, const Handle* after) {
  if (!entries || count == 0) return call(op::hsa_amd_memory_async_batch_copy, entries, count, waits, after);
  std::vector<BatchedCopy> batch(entries, entries + count);
  std::vector<Copy*> copies;
  for (BatchedCopy& entry : batch) {
    if (entry.version != 1 || entry.type != 0) {
      publish_unseen(Unseen::kCopy);
      continue;
    }
    const std::vector<Transfer> transfers = transfers_of(entry);
    if (Copy* copy = prepare(transfers.data(), transfers.size(), entry.completion)) {
      entry.completion = copy->completion();
      copies.push_back(copy);
    }
  }
  const Status status = call(op::hsa_amd_memory_async_batch_copy, batch.data(), count, waits, after);
  for (Copy* copy : copies) settle(copy, status);
  return status;
}

}  // namespace

void hook() {
  intercept(op::hsa_amd_memory_async_copy, copy_linear<op::hsa_amd_memory_async_copy>);
  intercept(op::hsa_amd_memory_async_copy_on_engine,
            copy_linear<op::hsa_amd_memory_async_copy_on_engine, uint32_t, bool>);
  intercept(op::hsa_amd_memory_async_copy_rect, copy_rectangle);
  intercept(op::hsa_amd_memory_async_batch_copy, copy_batch);
}

bool harvest(bool thorough) { return pending().harvest(thorough); }

void harvest_borrowed(Handle seen) { pending().harvest_borrowed(seen); }

void let_go(Handle signal) { pending().let_go(signal); }

void release() { pending().destroy_spare_signals(); }

void forget_all() { pending().forget_all(); }

}  // namespace rocprof_ts::hsa::copies
