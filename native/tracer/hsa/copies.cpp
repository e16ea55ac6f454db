#include "tracer/hsa/copies.h"

#include "tracer/hsa/allocations.h"
#include "tracer/hsa/cause.h"
#include "tracer/hsa/harvester.h"
#include "tracer/hsa/pending_copies.h"
#include "tracer/hsa/profiling.h"
#include "tracer/hsa/runtime.h"
#include "tracer/hsa/traced_queue.h"

namespace rocprof_ts::hsa::copies {
namespace {

// One end of a copy.
struct End {
  const void* address;
  uint32_t agent;
  bool is_host;
};

End end_at(const void* address, Handle agent) { return {address, node_of(agent), is_cpu(agent)}; }

PendingCopies& pending() { return per_process<PendingCopies>(); }

HostMemory host_memory(const End& source, const End& destination) {
  if (!hip::outermost.open || (!source.is_host && !destination.is_host)) return HostMemory::kUnknown;
  // HIP moves pageable memory through a buffer of its own, or pins it just for the copy.
  const auto pinned = [](const End& end) { return !end.is_host || allocations::program_pinned(end.address); };
  return pinned(source) && pinned(destination) ? HostMemory::kPinned : HostMemory::kPageable;
}

// Null if the copy is to go to the runtime as it is. One of no bytes never signals.
Copy* prepare(const End& source, const End& destination, uint64_t bytes, Handle signal) {
  const auto operation = Operation(op::MEMORY_COPY_HOST_TO_HOST + 2 * !source.is_host + !destination.is_host);
  Thread* thread = bytes && signal && hip::records_work(operation) ? Thread::current() : nullptr;
  Copy* copy = thread ? pending().take(signal, hip::outermost.open) : nullptr;
  if (!copy) {
    if (thread) thread->ring.drop();
    if (bytes) profiling::forget(profiling::Work::kCopy, signal);
    return nullptr;
  }
  copy->operation = operation;
  CopyRecord& record = copy->record;
  record.agent = destination.agent;
  record.source_agent = source.agent;
  record.source = uintptr_t(source.address);
  record.destination = uintptr_t(destination.address);
  record.bytes = bytes;
  record.host_memory = host_memory(source, destination);
  record.cause = cause_on(*thread);
  if (record.cause.graph) {
    record.cause.node = TracedQueue::next_node(*thread);
    thread->hip.next_node++;
  }
  record.enqueued = session::ticks();
  return copy;
}

void settle(Copy* copy, Status status) {
  if (!copy) return;
  if (status != kSuccess) return pending().give_back(*copy);
  ensure_correlation(copy->record.cause);
  pending().submitted(*copy);
  harvester::start();
}

// `submit` makes the copy with the signal that it is given.
template <class Submit>
Status traced(const End& source, const End& destination, uint64_t bytes, Handle signal, Submit submit) {
  Copy* copy = prepare(source, destination, bytes, signal);
  const Status status = submit(copy ? copy->completion() : signal);
  settle(copy, status);
  return status;
}

// The call on a chosen engine has two more parameters.
template <Operation kOperation, class... More>
Status copy_linear(void* to, Handle to_agent, const void* from, Handle from_agent, size_t bytes,
                   uint32_t waits, const Handle* after, Handle signal, More... more) {
  return traced(end_at(from, from_agent), end_at(to, to_agent), bytes, signal, [&](Handle completion) {
    return call(kOperation, to, to_agent, from, from_agent, bytes, waits, after, completion, more...);
  });
}

// This call names only the agent that does the work, so the memory has to tell whose it is.
End corner_of(const PitchedPointer& memory, const Extent& offset, bool is_host, Handle worker) {
  const char* address = memory.base + offset.x + offset.y * memory.pitch + offset.z * memory.slice;
  return {address, allocations::owner_of(address, is_host, is_host ? kNoAgent : node_of(worker)), is_host};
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

// After 7.0. Only the plain form of an entry has a layout that we know.
Status copy_batch(const BatchedCopy* entries, uint32_t count, uint32_t waits, const Handle* after) {
  if (!entries || count == 0) return call(op::hsa_amd_memory_async_batch_copy, entries, count, waits, after);
  std::vector<BatchedCopy> batch(entries, entries + count);
  std::vector<Copy*> copies;
  for (BatchedCopy& entry : batch) {
    if (entry.version != 1 || entry.type != 0 || entry.entries != 0) {
      publish_fact(Fact::kUnseenWork, {uint64_t(Unseen::kCopy)});
    } else if (Copy* copy = prepare(end_at(entry.source, entry.source_agent),
                                    end_at(entry.destination, entry.destination_agent), entry.bytes,
                                    entry.completion)) {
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

bool harvest() { return pending().harvest(); }

void harvest_borrowed() { pending().harvest_borrowed(); }

void let_go(Handle signal) { pending().let_go(signal); }

void forget_all() { pending().forget_all(); }

}  // namespace rocprof_ts::hsa::copies
