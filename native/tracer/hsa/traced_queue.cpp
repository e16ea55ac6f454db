#include "tracer/hsa/traced_queue.h"

#include "tracer/hsa/cause.h"
#include "tracer/hsa/code_objects.h"
#include "tracer/hsa/copy_kernels.h"
#include "tracer/hsa/profiling.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa {
namespace {

constexpr Operation kDispatch = op::KERNEL_DISPATCH_COMPLETE;

struct DispatchIds {
  std::atomic<uint64_t> last{0};
};

void describe(const Packet& packet, DispatchRecord& record) {
  const code_objects::Kernel kernel = code_objects::kernel_at(packet.kernel_object);
  record.kernel = kernel.id;
  record.private_bytes = packet.private_bytes;
  record.group_bytes = packet.group_bytes;
  std::copy_n(packet.workgroup, 3, record.workgroup);
  std::copy_n(packet.grid, 3, record.grid);
  if (UNLIKELY(kernel.copies)) copy_kernels::describe(packet, record);
  if (packet.type() == kPacketDispatch) return;
  ClusterGrid clusters;
  memcpy(&clusters, packet.grid, sizeof clusters);
  const uint32_t counts[] = {clusters.count_x, clusters.count_y, clusters.count_z};
  for (int axis = 0; axis < 3; axis++)
    record.grid[axis] = counts[axis] * clusters.size[axis] * packet.workgroup[axis];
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
      dispatches(agent),
      id_(queue.id),
      node_(node_of(agent)),
      must_say_foreign_(is_foreign) {}

void TracedQueue::handle(const Packet* packets, uint64_t count, uint64_t first, void* data,
                         PacketWriter write) {
  auto& self = *static_cast<TracedQueue*>(data);
  self.rewritten_.clear();
  self.claims.begin_batch(first);
  for (uint64_t index = 0; index < count; index++) self.rewrite(packets[index]);
  // Only once: with a full ring the runtime parks this write, and a second could overtake it.
  write(self.rewritten_.data(), self.rewritten_.size());
}

void TracedQueue::rewrite(const Packet& packet) {
  Dispatch* dispatch = nullptr;
  if (is_kernel(packet.header, packet.setup))
    dispatch = begin_dispatch(packet);
  else
    claims.pass_other();
  rewritten_.push_back(packet);
  const bool timed = packet.completion && program_profiles.load(std::memory_order_relaxed);
  if (packet.completion && !timed) profiling::freeze(packet.completion);
  if (!dispatch) {
    if (timed) profiling::forget(profiling::Work::kPacket, packet.completion);
    return;
  }
  rewritten_.back().completion = dispatch->signal;
  dispatch->program_signal = timed ? packet.completion : 0;
  if (timed) profiling::expect(profiling::Work::kPacket, packet.completion);
  if (packet.completion) rewritten_.push_back(barrier_after(packet));
  dispatches.launched(*dispatch);
}

// Null if the kernel is not to be recorded, or cannot be.
Dispatch* TracedQueue::begin_dispatch(const Packet& kernel) {
  Thread* thread = Thread::current();
  if (!thread) return nullptr;
  // This may be another thread than the launch's, and later: the launch has decided.
  const Claim claim = claims.take_kernel(kernel, *thread);
  if (!claim.recorded) return nullptr;
  Dispatch* dispatch = dispatches.take();
  if (!dispatch) {
    thread->ring.drop();
    return nullptr;
  }
  if (UNLIKELY(must_say_foreign_)) {
    must_say_foreign_ = false;
    publish_unseen(Unseen::kForeignHandler);
  }
  DispatchRecord& record = dispatch->record;
  record.header = RecordHeader::of(RecordType::kDispatch, kDispatch, kPlainDispatchBytes);
  record.agent = node_;
  record.queue = id_;
  record.id = ++per_process<DispatchIds>().last;
  record.cause = claim.cause;
  ensure_correlation(record.cause);
  describe(kernel, record);
  record.enqueued = session::ticks();
  publish_launched(*thread, record, record.kernel);
  return dispatch;
}

}  // namespace rocprof_ts::hsa
