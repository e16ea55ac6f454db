// The program's queues. Finding one takes no lock, since every packet does it.
#pragma once

#include "tracer/core/mutex.h"
#include "tracer/hsa/traced_queue.h"

namespace rocprof_ts::hsa {

class QueueRegistry {
 public:
  struct Entry {
    std::atomic<const Queue*> queue;
    Handle agent;
    TracedQueue* traced;  // null for a plain queue
    Mutex visiting;
  };

  // Safe while the program holds the queue.
  const Entry* find(const Queue* queue) const {
    for (const Entry *entry = entries_, *end = entry + used_.load(std::memory_order_acquire); entry < end;
         entry++) {
      if (entry->queue.load(std::memory_order_acquire) == queue) return queue ? entry : nullptr;
    }
    return nullptr;
  }

  bool add(const Queue* queue, Handle agent, TracedQueue* traced) {
    const std::lock_guard lock(mutex_);
    Entry* entry =
        std::find_if(entries_, std::end(entries_), [](const Entry& candidate) { return !candidate.queue; });
    if (entry == std::end(entries_)) return false;
    entry->agent = agent;
    entry->traced = traced;
    entry->queue = queue;
    used_ = std::max(used_.load(), size_t(entry - entries_) + 1);
    return true;
  }

  // Once this returns, no visitor is using the queue.
  void remove(const Queue* queue) {
    each([&](Entry& entry) {
      if (entry.queue == queue) entry.queue = nullptr;
    });
  }

  template <class Visit>
  void each(Visit visit) {
    for (size_t index = 0; index < used_; index++) {
      const std::lock_guard lock(entries_[index].visiting);
      if (entries_[index].queue) visit(entries_[index]);
    }
  }

 private:
  Mutex mutex_;
  std::atomic<size_t> used_{0};
  Entry entries_[1024];  // the driver's own limit for a process
};

}  // namespace rocprof_ts::hsa
