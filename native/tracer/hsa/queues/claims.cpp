#include "tracer/hsa/queues/claims.h"

#include <cstdlib>

#include "generated/operations.h"
#include "tracer/hsa/cause.h"

namespace rocprof_ts::hsa {
namespace {

constexpr uint64_t kFewestSlots = 2048;

// Returns whether a kernel that the thread launches now is to be recorded.
bool claim_on(Thread& thread, uint32_t node, Cause& cause) {
  cause.node = node;
  note_cause(thread, cause);
  if (!hip::records_work(op::KERNEL_DISPATCH_COMPLETE)) return false;
  if (takes_stack(op::KERNEL_DISPATCH_COMPLETE)) note_stack_of_slot(thread, cause);
  return true;
}

RARE bool unclaimed(Thread& handler, Cause& cause) { return claim_on(handler, 0, cause); }

}  // namespace

Claims::Claims(const Queue& queue)
    : ring_(static_cast<const Packet*>(queue.ring)),
      ring_mask_(queue.size - 1),
      slot_mask_(std::max(2 * uint64_t{queue.size}, kFewestSlots) - 1),
      slots_(static_cast<Slot*>(calloc(slot_mask_ + 1, sizeof(Slot))), free) {}

void Claims::add(Thread& thread, uint64_t first, uint64_t count) {
  const uint32_t node = thread.hip.graph ? next_node(thread) : 0;
  note_reservation(thread, first, count);
  if (UNLIKELY(is_far(first + count - 1))) return add_far(thread, first, count, node);
  Slot& reserved = slot(first);
  reserved.recorded = claim_on(thread, node, reserved.cause);
  if (UNLIKELY(count > 1)) repeat(first, count);
  reserved.open(first);
}

bool Claims::try_add_plain(uint64_t index) {
  const uint8_t mode = session::chosen_mode(op::KERNEL_DISPATCH_COMPLETE);
  if (UNLIKELY((mode & (kRecord | kStack)) != kRecord || is_far(index))) return false;
  Thread* thread = Thread::existing();
  const hip::Outermost& call = hip::outermost;
  if (UNLIKELY(!thread || thread->hip.graph || !call.open || call.unnumbered || call.paused)) return false;
  Slot& reserved = slot(index);
  reserved.recorded = true;
  reserved.cause.node = 0;
  note_cause(*thread, reserved.cause);
  note_reservation(*thread, index, 1);
  reserved.open(index);
  return true;
}

void Claims::note_reservation(Thread& thread, uint64_t first, uint64_t count) {
  thread.hip.queue = this;
  thread.hip.first_packet = first;
  thread.hip.packets = count;
}

// Gives the rest of a reservation the claim of its first slot.
[[gnu::noinline]] void Claims::repeat(uint64_t first, uint64_t count) {
  const Slot& model = slot(first);
  for (uint64_t offset = 1; offset < count; offset++) {
    Slot& reserved = slot(first + offset);
    reserved.cause = model.cause;
    reserved.recorded = model.recorded;
    if (model.cause.graph) reserved.cause.node += offset;
    reserved.open(first + offset);
  }
}

RARE void Claims::add_far(Thread& thread, uint64_t first, uint64_t count, uint32_t node) {
  Reservation reservation{first, {}, false};
  reservation.recorded = claim_on(thread, node, reservation.cause);
  const std::lock_guard lock(far_mutex_);
  far_by_end_.erase(far_by_end_.begin(), far_by_end_.upper_bound(next_));
  far_by_end_[first + count] = reservation;
}

// Barriers come and go between the replays of a graph, so they must not count. What a reserved slot will
// hold is not known until it is filled, so each is counted when the thread reserves the next.
[[gnu::noinline]] uint32_t Claims::next_node(Thread& thread) {
  HipContext& hip = thread.hip;
  for (; hip.packets > 0; hip.packets--)
    hip.next_node += static_cast<Claims*>(hip.queue)->holds_kernel(hip.first_packet++);
  return hip.next_node;
}

bool Claims::holds_kernel(uint64_t index) const {
  // The runtime clears the packet only after the handler has run, so one of the two tells.
  if (index >= next_.load(std::memory_order_acquire)) {
    const Content unhandled = in_ring(index);
    if (index >= next_.load(std::memory_order_acquire)) return unhandled == Content::kKernel;
  }
  // If other threads have lapped the slot since, a kernel is the better guess.
  return slot(index).content.load(std::memory_order_relaxed) != Content::kOther;
}

void Claims::begin_batch(uint64_t first) {
  batch_ = first;
  if (UNLIKELY(next_.load(std::memory_order_relaxed) < first)) next_.store(first, std::memory_order_release);
}

bool Claims::pass_other() {
  if (next_content() != Content::kOther) return false;
  const uint64_t index = next_.load(std::memory_order_relaxed);
  step(slot(index), index, Content::kOther);
  return true;
}

bool Claims::take_kernel(const Packet& kernel, Thread& handler, Cause& cause) {
  uint64_t index = next_.load(std::memory_order_relaxed);
  // As a rule the runtime hands over the program's ring itself.
  if (UNLIKELY(&kernel != &packet(index))) {
    if (!skip_to(kernel)) return unclaimed(handler, cause);
    index = next_.load(std::memory_order_relaxed);
  }
  Slot& claimed = slot(index);
  bool recorded;
  if (LIKELY(claimed.tag.load(std::memory_order_acquire) == index + 1)) {
    cause = claimed.cause;
    recorded = claimed.recorded;
  } else {
    recorded = far_claim(index, handler, cause);
  }
  step(claimed, index, Content::kKernel);
  // A call that both reserves the slot and rings the doorbell stays the cause.
  if (UNLIKELY(!cause.correlation || cause.correlation != handler.open_call))
    follow_doorbell(index, handler, cause);
  return recorded;
}

// As a rule the handler runs in the thread's own doorbell call, which rocprofv3 gives as the kernel's cause.
void Claims::follow_doorbell(uint64_t index, Thread& handler, Cause& cause) const {
  const uint64_t innermost = handler.innermost();
  if (innermost == cause.correlation || cause.thread != handler.id || handler.hip.queue != this ||
      index < handler.hip.first_packet)
    return;
  cause.correlation = innermost;
  cause.call = outermost_call(handler);
}

// Moves on to the ring's next kernel, and returns whether it is this one.
[[gnu::noinline]] bool Claims::skip_to(const Packet& kernel) {
  while (pass_other()) continue;
  return next_content() == Content::kKernel && packet(next_).kernel_object == kernel.kernel_object;
}

RARE bool Claims::far_claim(uint64_t index, Thread& handler, Cause& cause) {
  const std::lock_guard lock(far_mutex_);
  const auto found = far_by_end_.upper_bound(index);
  if (found == far_by_end_.end() || found->second.first > index) return unclaimed(handler, cause);
  cause = found->second.cause;
  if (cause.graph) cause.node += index - found->second.first;
  return found->second.recorded;
}

void Claims::step(Slot& handled, uint64_t index, Content content) {
  handled.content.store(content, std::memory_order_relaxed);
  next_.store(index + 1, std::memory_order_release);
}

inline Claims::Content Claims::in_ring(uint64_t index) const {
  const uint32_t head = __atomic_load_n(reinterpret_cast<const uint32_t*>(&packet(index)), __ATOMIC_ACQUIRE);
  if (uint8_t(head) == kPacketInvalid) return Content::kUnknown;
  return is_kernel(uint16_t(head), uint16_t(head >> 16)) ? Content::kKernel : Content::kOther;
}

// A whole ring past the batch's start lie the batch's own packets again.
Claims::Content Claims::next_content() const {
  const uint64_t index = next_.load(std::memory_order_relaxed);
  return index - batch_ <= ring_mask_ ? in_ring(index) : Content::kUnknown;
}

}  // namespace rocprof_ts::hsa
