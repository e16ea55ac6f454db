#include "tracer/hsa/queues/producers.h"

#include "tracer/hsa/harvester.h"
#include "tracer/hsa/queues/queue_registry.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa::producers {
namespace {

// Another tool's handler may ring a doorbell too.
THREAD_LOCAL bool flushing = false;

// A count that is negative moves the index back.
void claim(TracedQueue& queue, uint64_t first, uint64_t count) {
  Thread* thread = int64_t(count) > 0 ? Thread::current() : nullptr;
  if (thread) queue.claims.add(*thread, first, count);
}

template <Operation kOperation>
uint64_t load_write_index(const Queue* queue) {
  TracedQueue* ours = registry().traced(queue);
  return ours ? ours->window.load() : call<uint64_t>(kOperation, queue);
}

// Returns `first`.
HOT_PATH [[gnu::noinline]] uint64_t claimed(TracedQueue& queue, uint64_t first, uint64_t count) {
  claim(queue, first, count);
  return first;
}

template <Operation kOperation>
[[gnu::noinline]] uint64_t add_any(const Queue* queue, uint64_t count) {
  TracedQueue* ours = registry().traced(queue);
  if (UNLIKELY(!ours)) return call<uint64_t>(kOperation, queue, count);
  return claimed(*ours, ours->window.update([count](uint64_t index) { return index + count; }), count);
}

// A plain launch reserves one slot. Its path calls no function, and so has no registers to save.
template <Operation kOperation>
HOT_PATH uint64_t add_write_index(const Queue* queue, uint64_t count) {
  TracedQueue* ours = QueueRegistry::recall(queue);
  uint64_t first;
  if (UNLIKELY(count != 1 || !ours ||
               !ours->window.try_update([](uint64_t index) { return index + 1; }, first)))
    return add_any<kOperation>(queue, count);
  return LIKELY(ours->claims.try_add_plain(first)) ? first : claimed(*ours, first, 1);
}

template <Operation kOperation>
uint64_t swap_write_index(const Queue* queue, uint64_t expected, uint64_t next) {
  TracedQueue* ours = registry().traced(queue);
  if (UNLIKELY(!ours)) return call<uint64_t>(kOperation, queue, expected, next);
  const uint64_t found =
      ours->window.update([=](uint64_t index) { return index == expected ? next : index; });
  if (found == expected) claim(*ours, found, next - found);
  return found;
}

template <Operation kOperation>
void store_write_index(const Queue* queue, uint64_t next) {
  TracedQueue* ours = registry().traced(queue);
  if (UNLIKELY(!ours)) return call<void>(kOperation, queue, next);
  // A queue's only producer may have written its packets already, so the claim has to come first.
  const uint64_t first = ours->window.load();
  claim(*ours, first, next - first);
  ours->window.update([next](uint64_t) { return next; });
}

// Returns whether the queue still holds packets back.
bool flush(TracedQueue& queue) {
  if (!queue.window.holds()) return false;
  const Raised raised(flushing);
  queue.window.flush();
  return queue.window.holds();
}

[[gnu::noinline]] void after_doorbell(Handle signal) {
  if (flushing) return;
  const KeepErrno keep_errno;
  registry().each_with_doorbell(signal, [](TracedQueue& queue) {
    if (flush(queue)) harvester::hurry();
  });
}

template <Operation kOperation>
void store_signal(Handle signal, int64_t value) {
  call<void>(kOperation, signal, value);
  if (UNLIKELY(WriteWindow::any_holds())) after_doorbell(signal);
}

template <Operation... kOperations>
struct Each {
  static void hook_loads() { (intercept_outermost(kOperations, load_write_index<kOperations>), ...); }
  static void hook_adds() { (intercept_outermost(kOperations, add_write_index<kOperations>), ...); }
  static void hook_swaps() { (intercept_outermost(kOperations, swap_write_index<kOperations>), ...); }
  static void hook_stores() { (intercept_outermost(kOperations, store_write_index<kOperations>), ...); }
  static void hook_doorbells() { (intercept_outermost(kOperations, store_signal<kOperations>), ...); }
};

}  // namespace

void hook() {
  Each<op::hsa_queue_load_write_index_relaxed, op::hsa_queue_load_write_index_scacquire>::hook_loads();
  Each<op::hsa_queue_add_write_index_relaxed, op::hsa_queue_add_write_index_scacquire,
       op::hsa_queue_add_write_index_screlease, op::hsa_queue_add_write_index_scacq_screl>::hook_adds();
  Each<op::hsa_queue_cas_write_index_relaxed, op::hsa_queue_cas_write_index_scacquire,
       op::hsa_queue_cas_write_index_screlease, op::hsa_queue_cas_write_index_scacq_screl>::hook_swaps();
  Each<op::hsa_queue_store_write_index_relaxed, op::hsa_queue_store_write_index_screlease>::hook_stores();
  Each<op::hsa_signal_store_relaxed, op::hsa_signal_store_screlease>::hook_doorbells();
}

bool flush() {
  bool holding = false;
  if (WriteWindow::any_holds()) registry().each_traced([&](TracedQueue& queue) { holding |= flush(queue); });
  return holding;
}

}  // namespace rocprof_ts::hsa::producers
