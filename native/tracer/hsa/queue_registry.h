// The program's queues. Finding one takes no lock, since every packet does it.
#pragma once

#include "tracer/core/mutex.h"
#include "tracer/hsa/traced_queue.h"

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
    TracedQueue* traced;  // null for a plain queue
    // Either keeps the queue from being retired. Ringing runs other tools' handlers, which may harvest.
    Mutex harvesting, ringing;
  };

  // Null unless we intercept the queue. Safe while the program holds it.
  TracedQueue* traced(const Queue* queue) {
    const Entry* entry = find(&Entry::queue, queue);
    return entry ? entry->traced : nullptr;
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
      const std::lock_guard ringing(entry->ringing), harvesting(entry->harvesting);
      entry->retired = queue;
      entry->queue = nullptr;
    }
    destroy();
    if (entry) entry->retired = nullptr;
  }

  // Visits the intercepted queues, under one of their two locks.
  template <class Visit>
  void each_traced(Mutex Entry::* lock, Visit visit) {
    for (size_t index = 0; index < used_; index++) visit_traced(entries_[index], lock, visit);
  }

  template <class Visit>
  void each_with_doorbell(Handle doorbell, Visit visit) {
    for (size_t index = 0; index < used_; index++) {
      if (entries_[index].doorbell == doorbell) visit_traced(entries_[index], &Entry::ringing, visit);
    }
  }

  std::vector<const Queue*> all() const {
    std::vector<const Queue*> queues;
    for (size_t index = 0; index < used_; index++) {
      if (const Queue* queue = entries_[index].queue) queues.push_back(queue);
    }
    return queues;
  }

 private:
  Entry* find(std::atomic<const Queue*> Entry::* key, const Queue* queue) {
    for (Entry *entry = entries_, *end = entry + used_.load(std::memory_order_acquire); entry < end;
         entry++) {
      if ((entry->*key).load(std::memory_order_acquire) == queue) return queue ? entry : nullptr;
    }
    return nullptr;
  }

  template <class Visit>
  static void visit_traced(Entry& entry, Mutex Entry::* lock, Visit& visit) {
    const std::lock_guard guard(entry.*lock);
    if (entry.queue && entry.traced) visit(*entry.traced);
  }

  Mutex adding_;
  std::atomic<size_t> used_{0};
  Entry entries_[1024];  // the driver's own limit for a process
};

inline QueueRegistry& registry() { return per_process<QueueRegistry>(); }

}  // namespace rocprof_ts::hsa
