// User-mode queues, and the thread that plays the hardware behind them.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>

#include "events.h"
#include "gpu_memory.h"
#include "kernels.h"
#include "log.h"

namespace vgpu {

// What a queue works on.
struct Hardware {
  Memory memory;
  Events events;
  Log log;
  Kernels kernels{memory};
};

struct QueueSetup {
  unsigned gpu;
  uint32_t id;
  uint64_t ring, ring_bytes, read_pointer, write_pointer;  // GPU addresses
  uint64_t* doorbell;
};

template <class T>
T load(const T* p) {
  return __atomic_load_n(p, __ATOMIC_ACQUIRE);
}
template <class T, class V>
void store(T* p, V value) {
  __atomic_store_n(p, T(value), __ATOMIC_RELEASE);
}

// A packet processor, written as a state machine that never blocks.
class Queue {
 public:
  // step() returns one of these, or the time at which its running operation ends.
  static constexpr uint64_t kProgress = 0;
  static constexpr uint64_t kWaiting = UINT64_MAX;  // for a doorbell or for a value in memory

  Queue(Hardware& hardware, const QueueSetup& setup);
  virtual ~Queue() = default;
  virtual uint64_t step() = 0;

  bool active = true;

 protected:
  // The write pointer as of the last doorbell. Packets nobody rang for are not run.
  uint64_t submitted();

  Hardware& hw_;
  const QueueSetup setup_;

 private:
  uint64_t submitted_ = 0;
};

std::unique_ptr<Queue> make_aql_queue(Hardware& hardware, const QueueSetup& setup);
std::unique_ptr<Queue> make_sdma_queue(Hardware& hardware, const QueueSetup& setup);

// Owns the queues of all GPUs and steps them on one thread. Methods return 0 or a negative errno.
class Scheduler {
 public:
  explicit Scheduler(Hardware& hardware) : hw_(hardware) {}

  int create_queue(kfd_ioctl_create_queue_args& args);
  int update_queue(const kfd_ioctl_update_queue_args& args);
  int destroy_queue(uint32_t id);
  // Look at the doorbells now rather than after the current idle sleep.
  void nudge() { wake_.notify_one(); }

 private:
  std::unique_lock<std::mutex> interrupt();
  void start_thread();
  [[noreturn]] void run();

  Hardware& hw_;
  std::mutex mutex_;
  std::atomic<unsigned> contenders_{0};
  std::condition_variable wake_;
  std::map<uint32_t, std::unique_ptr<Queue>> queues_;
  BufferPtr doorbells_[kMaxGpus];
  bool started_ = false;
};

}  // namespace vgpu
