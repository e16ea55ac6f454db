#include "tracer/hsa/queues/traced_queue.h"

#include "tracer/hsa/cause.h"
#include "tracer/hsa/code_objects.h"
#include "tracer/hsa/copies/copy_kernels.h"
#include "tracer/hsa/queues/profiling.h"
#include "tracer/hsa/runtime.h"
#include "tracer/stacks/graphs/graphs.h"

namespace rocprof_ts::hsa {
namespace {

constexpr Operation kDispatch = op::KERNEL_DISPATCH_COMPLETE;

RARE void describe_clusters(const Packet& packet, DispatchRecord& record) {
  ClusterGrid clusters;
  memcpy(&clusters, packet.grid, sizeof clusters);
  const uint32_t counts[] = {clusters.count_x, clusters.count_y, clusters.count_z};
  for (int axis = 0; axis < 3; axis++)
    record.grid[axis] = counts[axis] * clusters.size[axis] * packet.workgroup[axis];
}

void describe(const Packet& packet, DispatchRecord& record) {
  const code_objects::Kernel kernel = code_objects::kernel_at(packet.kernel_object);
  record.kernel = kernel.id;
  record.private_bytes = packet.private_bytes;
  record.group_bytes = packet.group_bytes;
  record.workgroup[0] = packet.workgroup[0];
  record.workgroup[1] = packet.workgroup[1];
  record.workgroup[2] = packet.workgroup[2];
  memcpy(record.grid, packet.grid, sizeof record.grid);
  if (UNLIKELY(packet.type() != kPacketDispatch)) describe_clusters(packet, record);
  if (UNLIKELY(kernel.copies)) copy_kernels::describe(packet, record);
}

// The GPU itself then fires the program's signal, once and with no delay on the host.
Packet barrier_after(const Packet& kernel) {
  Packet barrier{};
  barrier.header = kPacketBarrierAnd | kHeaderBarrier | (kernel.header & kHeaderReleaseScope);
  barrier.completion = kernel.completion;
  return barrier;
}

}  // namespace

TracedQueue::TracedQueue(Queue& queue, Handle agent, bool is_foreign)
    : window(queue),
      claims(queue),
      dispatches(Dispatches::open(agent, queue.id)),
      must_say_foreign_(is_foreign) {}

// The runtime gets one write for a batch: with a full ring it parks a write, and a second could overtake
// that.
HOT_PATH void TracedQueue::handle(const Packet* packets, uint64_t count, uint64_t first, void* data,
                                  PacketWriter write) {
  auto& self = *static_cast<TracedQueue*>(data);
  self.claims.begin_batch(first);
  if (UNLIKELY(count != 1)) return self.handle_many(packets, count, write);
  Packet rewritten[2];
  self.dispatches.begin_batch();
  const uint64_t written = self.rewrite(*packets, rewritten);
  self.dispatches.end_batch();
  write(rewritten, written);
}

HOT_PATH [[gnu::noinline]] void TracedQueue::handle_many(const Packet* packets, uint64_t count,
                                                         PacketWriter write) {
  if (rewritten_.size() < 2 * count) rewritten_.resize(2 * count);
  uint64_t written = 0;
  dispatches.begin_batch();
  for (uint64_t index = 0; index < count; index++) written += rewrite(packets[index], &rewritten_[written]);
  dispatches.end_batch();
  write(rewritten_.data(), written);
}

// Writes one packet or two, and returns how many.
uint64_t TracedQueue::rewrite(const Packet& packet, Packet* out) {
  Dispatch* dispatch = nullptr;
  if (LIKELY(is_kernel(packet.header, packet.setup)))
    dispatch = begin_dispatch(packet);
  else
    claims.pass_other();
  const Handle own_signal = packet.completion;
  const Handle timed = UNLIKELY(own_signal) ? follow_signal(own_signal, dispatch) : 0;
  out[0] = packet;
  if (!dispatch) return 1;
  out[0].completion = dispatch->signal;
  dispatch->program_signal = timed;
  dispatches.launched(*dispatch, !(packet.header & kHeaderBarrier));
  if (LIKELY(!own_signal)) return 1;
  out[1] = barrier_after(packet);
  return 2;
}

// For a packet's own signal. Returns it if the program will ask it for the packet's times, and else 0.
[[gnu::noinline]] Handle TracedQueue::follow_signal(Handle signal, bool is_replaced) {
  if (!program_profiles.load(std::memory_order_relaxed)) {
    profiling::freeze(signal);
    return 0;
  }
  (is_replaced ? profiling::expect : profiling::forget)(profiling::Work::kPacket, signal);
  return signal;
}

// Null if the kernel is not to be recorded, or cannot be.
Dispatch* TracedQueue::begin_dispatch(const Packet& kernel) {
  Thread* thread = Thread::current();
  if (UNLIKELY(!thread)) return nullptr;
  Dispatch& dispatch = dispatches.next();
  DispatchRecord& record = dispatch.record;
  // This may be another thread than the launch's, and later: the launch has decided.
  if (!claims.take_kernel(kernel, *thread, record.cause)) return nullptr;
  if (UNLIKELY(!dispatches.prepare(dispatch))) {
    thread->ring.drop();
    return nullptr;
  }
  if (UNLIKELY(must_say_foreign_)) {
    must_say_foreign_ = false;
    publish_unseen(Unseen::kForeignHandler);
  }
  record.header = RecordHeader::of(RecordType::kDispatch, kDispatch, kPlainDispatchBytes);
  ensure_correlation(record.cause);
  describe(kernel, record);
  if (takes_stack(kDispatch)) {
    complete_stack(*thread, record.cause);
    if (record.cause.graph) stacks::graphs::join_stack(kernel, record);
  }
  record.enqueued = session::ticks();
  publish_launched(*thread, record, kDispatch, record.kernel);
  return &dispatch;
}

}  // namespace rocprof_ts::hsa
