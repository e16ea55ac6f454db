#include "tracer/hsa/claims.h"

#include <cstdlib>

#include "generated/operations.h"
#include "tracer/hsa/cause.h"

namespace rocprof_ts::hsa {
namespace {

constexpr uint64_t kFewestSlots = 2048;

[[gnu::always_inline]] inline Claim claim_on(Thread& thread) {
  return {cause_on(thread), hip::records_work(op::KERNEL_DISPATCH_COMPLETE)};
}

}  // namespace

Claims::Claims(const Queue& queue)
    : queue_(queue),
      slot_count_(std::max(2 * uint64_t{queue.size}, kFewestSlots)),
      slots_(static_cast<Slot*>(calloc(slot_count_, sizeof(Slot))), free) {}

void Claims::add(Thread& thread, uint64_t first, uint64_t count) {
  Claim claim = claim_on(thread);
  if (claim.cause.graph) claim.cause.node = next_node(thread);
  thread.hip.queue = this;
  thread.hip.first_packet = first;
  thread.hip.packets = count;
  if (UNLIKELY(first + count > next_.load(std::memory_order_acquire) + slot_count_))
    return add_far(first, count, claim);
  for (uint64_t index = first; index < first + count; index++) {
    Slot& reserved = slot(index);
    reserved.claim = claim;
    reserved.content.store(Content::kUnknown, std::memory_order_relaxed);
    reserved.tag.store(index + 1, std::memory_order_release);
    if (claim.cause.graph) claim.cause.node++;
  }
}

[[gnu::noinline]] void Claims::add_far(uint64_t first, uint64_t count, const Claim& claim) {
  const std::lock_guard lock(far_mutex_);
  far_by_end_.erase(far_by_end_.begin(), far_by_end_.upper_bound(next_));
  if (count > 0) far_by_end_[first + count] = {first, claim};
}

// Barriers come and go between the replays of a graph, so they must not count. What a reserved slot will
// hold is not known until it is filled, so each is counted when the thread reserves the next.
uint32_t Claims::next_node(Thread& thread) {
  HipContext& hip = thread.hip;
  for (; hip.packets > 0; hip.packets--)
    hip.next_node += static_cast<Claims*>(hip.queue)->holds_kernel(hip.first_packet++);
  return hip.next_node;
}

bool Claims::holds_kernel(uint64_t index) const {
  // The runtime clears the packet only after the handler has run, so one of the two tells.
  const Content unhandled = in_ring(index);
  if (index >= next_.load(std::memory_order_acquire)) return unhandled == Content::kKernel;
  // If other threads have lapped the slot since, a kernel is the better guess.
  return slot(index).content.load(std::memory_order_relaxed) != Content::kOther;
}

void Claims::begin_batch(uint64_t first) {
  batch_ = first;
  if (next_.load(std::memory_order_relaxed) < first) next_.store(first, std::memory_order_release);
}

void Claims::pass_other() {
  if (next_content() == Content::kOther) step(Content::kOther);
}

Claim Claims::take_kernel(const Packet& kernel, Thread& handler) {
  Content content;
  while ((content = next_content()) == Content::kOther) step(content);
  const uint64_t index = next_.load(std::memory_order_relaxed);
  if (content != Content::kKernel || packet(index).kernel_object != kernel.kernel_object)
    return claim_on(handler);
  Claim claim = slot(index).tag.load(std::memory_order_acquire) == index + 1 ? slot(index).claim
                                                                             : far_claim(index, handler);
  if (claim.cause.thread == handler.id && handler.hip.queue == this && index >= handler.hip.first_packet) {
    // As a rule this is the thread's own doorbell call, which rocprofv3 gives as the kernel's cause.
    claim.cause.correlation = handler.innermost();
    claim.cause.call = outermost_call(handler);
  }
  step(content);
  return claim;
}

[[gnu::noinline]] Claim Claims::far_claim(uint64_t index, Thread& handler) {
  const std::lock_guard lock(far_mutex_);
  const auto found = far_by_end_.upper_bound(index);
  if (found == far_by_end_.end() || found->second.first > index) return claim_on(handler);
  Claim claim = found->second.claim;
  if (claim.cause.graph) claim.cause.node += index - found->second.first;
  return claim;
}

void Claims::step(Content content) {
  const uint64_t index = next_.load(std::memory_order_relaxed);
  slot(index).content.store(content, std::memory_order_relaxed);
  next_.store(index + 1, std::memory_order_release);
}

const Packet& Claims::packet(uint64_t index) const {
  return static_cast<const Packet*>(queue_.ring)[index & (queue_.size - 1)];
}

inline Claims::Content Claims::in_ring(uint64_t index) const {
  const uint32_t head = __atomic_load_n(reinterpret_cast<const uint32_t*>(&packet(index)), __ATOMIC_ACQUIRE);
  if (uint8_t(head) == kPacketInvalid) return Content::kUnknown;
  return is_kernel(uint16_t(head), uint16_t(head >> 16)) ? Content::kKernel : Content::kOther;
}

// A whole ring past the batch's start lie the batch's own packets again.
Claims::Content Claims::next_content() const {
  const uint64_t index = next_.load(std::memory_order_relaxed);
  return index - batch_ < queue_.size ? in_ring(index) : Content::kUnknown;
}

}  // namespace rocprof_ts::hsa
