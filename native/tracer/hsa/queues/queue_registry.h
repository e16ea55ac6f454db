// The program's queues. Finding one takes no lock, since every packet does it.
#pragma once

#include "tracer/core/mutex.h"
#include "tracer/hsa/queues/traced_queue.h"

namespace rocprof_ts::hsa {

class QueueRegistry {
 public:
  struct Identity {
    Handle agent;  // 0 for a queue that the program did not make
    uint64_t id;
  };

  struct Entry {
    std::atomic<const Queue*> queue, retired;
    std::atomic<Handle> doorbell;
    Identity identity;
    std::atomic<TracedQueue*> traced;  // null for a plain queue
    Mutex visiting;                    // keeps the queue from being retired
  };

  // Null unless we intercept the queue. Safe while the program holds it.
  TracedQueue* traced(const Queue* queue) {
    const Entry* entry = hinted(queue);
    if (UNLIKELY(!entry)) {
      if (!(entry = find(&Entry::queue, queue))) return nullptr;
      hint(queue).store(entry, std::memory_order_relaxed);
    }
    return entry->traced.load(std::memory_order_relaxed);
  }

  // The same for this process's registry, but null also where it would take a search.
  static TracedQueue* recall(const Queue* queue) {
    auto* self = static_cast<QueueRegistry*>(PerProcess::instance<QueueRegistry>.load());
    const Entry* entry = LIKELY(self) ? self->hinted(queue) : nullptr;
    return LIKELY(entry) ? entry->traced.load(std::memory_order_relaxed) : nullptr;
  }

  // ROCr 7 unmaps an intercept queue, and then names it in the event that frees its scratch.
  Identity identity_of(const Queue* queue) {
    const Entry* entry = find(&Entry::queue, queue);
    if (!entry) entry = find(&Entry::retired, queue);
    return entry ? entry->identity : Identity{0, queue->id};
  }

  void add(const Queue* queue, Handle agent, TracedQueue* traced) {
    const std::lock_guard lock(adding_);
    Entry* entry = std::find_if(entries_, std::end(entries_), [](const Entry& candidate) {
      return !candidate.queue && !candidate.retired;
    });
    if (entry == std::end(entries_)) return;
    entry->identity = {agent, queue->id};
    entry->traced = traced;
    entry->doorbell = queue->doorbell;
    entry->queue = queue;
    used_ = std::max(used_.load(), size_t(entry - entries_) + 1);
  }

  // Calls `destroy` once no visitor is using the queue. Until that returns, only its identity is known.
  template <class Destroy>
  void retire(const Queue* queue, Destroy destroy) {
    Entry* entry = find(&Entry::queue, queue);
    if (entry) {
      const std::lock_guard lock(entry->visiting);
      entry->retired = queue;
      entry->queue = nullptr;
    }
    destroy();
    if (entry) entry->retired = nullptr;
  }

  template <class Visit>
  void each_traced(Visit visit) {
    for (size_t index = 0; index < used_; index++) visit_traced(entries_[index], visit);
  }

  template <class Visit>
  void each_with_doorbell(Handle doorbell, Visit visit) {
    for (size_t index = 0; index < used_; index++) {
      if (entries_[index].doorbell == doorbell) visit_traced(entries_[index], visit);
    }
  }

  bool any_traced() const {
    return std::any_of(entries_, entries_ + used_,
                       [](const Entry& entry) { return entry.queue && entry.traced; });
  }

  std::vector<const Queue*> all() const {
    std::vector<const Queue*> queues;
    for (size_t index = 0; index < used_; index++) {
      if (const Queue* queue = entries_[index].queue) queues.push_back(queue);
    }
    return queues;
  }

 private:
  static constexpr int kHintBits = 10;

  std::atomic<const Entry*>& hint(const Queue* queue) {
    return hints_[uintptr_t(queue) * 0x9e37'79b9'7f4a'7c15 >> (64 - kHintBits)];
  }

  const Entry* hinted(const Queue* queue) {
    const Entry* entry = hint(queue).load(std::memory_order_relaxed);
    return LIKELY(entry && entry->queue.load(std::memory_order_acquire) == queue) ? entry : nullptr;
  }

  [[gnu::noinline]] Entry* find(std::atomic<const Queue*> Entry::* key, const Queue* queue) {
    Entry* entry = entries_;
    do {
      if (LIKELY((entry->*key).load(std::memory_order_acquire) == queue)) return queue ? entry : nullptr;
    } while (++entry < entries_ + used_.load(std::memory_order_acquire));
    return nullptr;
  }

  template <class Visit>
  static void visit_traced(Entry& entry, Visit& visit) {
    const std::lock_guard lock(entry.visiting);
    if (entry.queue && entry.traced) visit(*entry.traced);
  }

  Mutex adding_;
  std::atomic<size_t> used_{0};
  Entry entries_[1024];                              // the driver's own limit for a process
  std::atomic<const Entry*> hints_[1 << kHintBits];  // where a queue was found last, by its address
};

inline QueueRegistry& registry() { return per_process<QueueRegistry>(); }

}  // namespace rocprof_ts::hsa
