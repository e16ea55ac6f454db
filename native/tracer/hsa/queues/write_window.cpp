#include "tracer/hsa/queues/write_window.h"

#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa {
namespace {

constexpr uint32_t kLargestSafeBatch = 256;
// A kernel can gain one barrier from us and one from another tool, and the runtime needs a slot of its own.
constexpr uint32_t kSlotsPerPacket = 4;

}  // namespace

WriteWindow::WriteWindow(Queue& queue)
    : queue_(queue), shown_(reinterpret_cast<AmdQueue&>(queue).write_index) {}

uint64_t WriteWindow::load() {
  const uint64_t limit = limit_.load(std::memory_order_acquire), shown = shown_.load();
  if (shown < limit) return shown;
  const std::lock_guard lock(mutex_);
  return shown_ + held_;
}

void WriteWindow::flush() {
  advance();
  // Even with nothing new to show, a doorbell makes the runtime try what did not fit before.
  do {
    call<void>(op::hsa_signal_store_screlease, queue_.doorbell, int64_t(shown_ - 1));
  } while (advance());
}

uint64_t WriteWindow::current_limit() const {
  // Before 6.0, which added this function, the runtime takes one packet at a time and hides how far it is.
  if (!untraced[op::hsa_amd_vmem_map]) return UINT64_MAX;
  return call<uint64_t>(op::hsa_queue_load_read_index_scacquire, &queue_) +
         std::clamp(queue_.size / kSlotsPerPacket, 1u, kLargestSafeBatch);
}

// Returns whether the runtime was shown more.
bool WriteWindow::advance() {
  const std::lock_guard lock(mutex_);
  const uint64_t limit = current_limit();
  const uint64_t slots = std::min(held_.load(), limit - std::min(limit, shown_.load()));
  shown_ += slots;
  hold(held_ - slots);
  limit_ = limit;  // last, as it lets other threads past the lock
  return slots > 0;
}

void WriteWindow::hold(uint64_t slots) {
  const bool held = held_.exchange(slots) > 0;
  if (held != (slots > 0)) holding_ += held ? -1 : 1;
}

}  // namespace rocprof_ts::hsa
