#include "tracer/hsa/traced_queue.h"

#include <cstdlib>

#include "tracer/hsa/cause.h"
#include "tracer/hsa/code_objects.h"
#include "tracer/hsa/profiling.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa {
namespace {

constexpr Operation kDispatch = op::KERNEL_DISPATCH_COMPLETE;
constexpr uint64_t kWaitingProducers = 1024;

struct DispatchIds {
  std::atomic<uint64_t> last{0};
};

bool is_kernel(uint16_t header, uint16_t setup) {
  const auto type = uint8_t(header);
  return type == kPacketDispatch || (type == kPacketVendor && uint8_t(setup) == kVendorDispatch);
}

void describe(const Packet& packet, DispatchRecord& record) {
  record.kernel = code_objects::kernel_id(packet.kernel_object);
  record.private_bytes = packet.private_bytes;
  record.group_bytes = packet.group_bytes;
  std::copy_n(packet.workgroup, 3, record.workgroup);
  std::copy_n(packet.grid, 3, record.grid);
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

TracedQueue::TracedQueue(Queue& intercepted, Handle owner)
    : queue(intercepted),
      agent(owner),
      dispatches(owner),
      node_(node_of(owner)),
      claim_count_(2 * std::max(uint64_t{queue.size}, kWaitingProducers)),
      claims_(static_cast<Claim*>(calloc(claim_count_, sizeof(Claim))), free) {}

void TracedQueue::claim(Thread& thread, uint64_t first, uint64_t count) {
  count = std::min(count, claim_count_ / 2);
  Cause cause = cause_on(thread);
  const bool recorded = hip::records_work(kDispatch);
  if (cause.graph) cause.node = next_node(thread);
  for (uint64_t index = first; index < first + count; index++) {
    Claim& claim = claim_at(index);
    claim.tag = index + 1;
    claim.cause = cause;
    claim.recorded = recorded;
    claim.sort.store(Sort::kNotHandled, std::memory_order_relaxed);
    if (cause.graph) cause.node++;
  }
  thread.hip.queue = this;
  thread.hip.first_packet = first;
  thread.hip.packets = count;
}

// Barriers come and go between the replays of a graph, so they must not count. What a reserved slot will
// hold is not known until it is filled, so each is counted when the thread reserves the next.
uint32_t TracedQueue::next_node(Thread& thread) {
  HipContext& hip = thread.hip;
  for (; hip.packets > 0; hip.packets--) {
    hip.next_node += static_cast<TracedQueue*>(hip.queue)->holds_kernel(hip.first_packet++);
  }
  return hip.next_node;
}

bool TracedQueue::holds_kernel(uint64_t index) const {
  // The runtime clears the slot only after the handler has run, so one of the two tells.
  const auto* slot = reinterpret_cast<const uint32_t*>(static_cast<Packet*>(queue.ring) + index % queue.size);
  const uint32_t head = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
  const Sort sort = claim_at(index).sort.load(std::memory_order_acquire);
  return sort == Sort::kNotHandled ? is_kernel(uint16_t(head), uint16_t(head >> 16)) : sort == Sort::kKernel;
}

void TracedQueue::handle(const Packet* packets, uint64_t count, uint64_t first, void* data,
                         PacketWriter write) {
  auto& self = *static_cast<TracedQueue*>(data);
  self.rewritten_.clear();
  for (uint64_t index = 0; index < count; index++) self.rewrite(packets[index], first + index);
  // Only once: with a full ring the runtime parks this write, and a second could overtake it.
  write(self.rewritten_.data(), self.rewritten_.size());
}

void TracedQueue::rewrite(const Packet& packet, uint64_t index) {
  const bool kernel = is_kernel(packet.header, packet.setup);
  Claim& claim = claim_at(index);
  // This may be another thread, and later: the launch has decided.
  const bool recorded = claim.tag == index + 1 ? claim.recorded : hip::records_work(kDispatch);
  claim.sort.store(kernel ? Sort::kKernel : Sort::kOther, std::memory_order_release);
  rewritten_.push_back(packet);
  Thread* thread = kernel && recorded ? Thread::current() : nullptr;
  Dispatch* dispatch = thread ? dispatches.take() : nullptr;
  const bool timed = packet.completion && program_profiles.load(std::memory_order_relaxed);
  if (packet.completion && !timed) profiling::freeze(packet.completion);
  if (!dispatch) {
    if (thread) thread->ring.drop();
    if (timed) profiling::forget(profiling::Work::kPacket, packet.completion);
    return;
  }

  DispatchRecord& record = dispatch->record;
  record.header = RecordHeader::of(RecordType::kDispatch, kDispatch, sizeof record);
  record.agent = node_;
  record.queue = queue.id;
  record.id = ++per_process<DispatchIds>().last;
  record.cause = cause_of(index, *thread);
  ensure_correlation(record.cause);
  describe(packet, record);
  record.enqueued = session::ticks();
  publish_launched(*thread, kDispatch, record, record.kernel);

  rewritten_.back().completion = dispatch->signal;
  dispatch->program_signal = timed ? packet.completion : 0;
  if (timed) profiling::expect(profiling::Work::kPacket, packet.completion);
  if (packet.completion) rewritten_.push_back(barrier_after(packet));
  dispatches.launched(*dispatch);
}

Cause TracedQueue::cause_of(uint64_t index, Thread& handler) const {
  const Claim& claim = claim_at(index);
  if (claim.tag != index + 1) return cause_on(handler);
  Cause cause = claim.cause;
  // As a rule this is the thread's own doorbell call, which rocprofv3 gives as the kernel's cause.
  if (cause.thread != handler.id || handler.hip.queue != this || index < handler.hip.first_packet)
    return cause;
  const Cause now = cause_on(handler);
  cause.correlation = now.correlation;
  cause.call = now.call;
  return cause;
}

}  // namespace rocprof_ts::hsa
