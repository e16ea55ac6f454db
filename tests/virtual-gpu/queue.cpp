#include "queue.h"

#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>

#include <algorithm>
#include <thread>

namespace vgpu {
namespace {

constexpr uint32_t kMaxQueues = 1024;  // one 8-byte doorbell each
constexpr uint64_t kNotRung = UINT64_MAX;
constexpr uint64_t kMinSleepNs = 5'000, kMaxSleepNs = 1'000'000;

}  // namespace

Queue::Queue(Hardware& hardware, const QueueSetup& setup) : hw_(hardware), setup_(setup) {
  store(setup_.doorbell, kNotRung);
}

uint64_t Queue::submitted() {
  // The doorbell's value is no use: polling misses writes, and producers may ring out of order.
  if (load(setup_.doorbell) != kNotRung) {
    __atomic_exchange_n(setup_.doorbell, kNotRung, __ATOMIC_SEQ_CST);
    submitted_ = load(hw_.memory.at<uint64_t>(setup_.write_pointer));
  }
  return submitted_;
}

// Takes the lock ahead of the scheduler thread, which under load would never give it up.
std::unique_lock<std::mutex> Scheduler::interrupt() {
  contenders_++;
  std::unique_lock lock(mutex_);
  contenders_--;
  wake_.notify_one();
  return lock;
}

int Scheduler::create_queue(kfd_ioctl_create_queue_args& args) {
  if (!valid_gpu_id(args.gpu_id)) return -EINVAL;
  if (args.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE) return -EOPNOTSUPP;  // raw PM4
  auto lock = interrupt();
  uint32_t id = 0;
  while (queues_.count(id)) id++;
  if (id == kMaxQueues) return -ENOMEM;

  const unsigned gpu = gpu_index(args.gpu_id);
  BufferPtr& page = doorbells_[gpu];
  if (!page) page = hw_.memory.allocate(gpu, kMaxQueues * sizeof(uint64_t), 0);
  if (!page) return -ENOMEM;
  QueueSetup setup{gpu,
                   id,
                   args.ring_base_address,
                   args.ring_size,
                   args.read_pointer_address,
                   args.write_pointer_address,
                   reinterpret_cast<uint64_t*>(page->data) + id};
  bool aql = args.queue_type == KFD_IOC_QUEUE_TYPE_COMPUTE_AQL;
  queues_[id] = aql ? make_aql_queue(hw_, setup) : make_sdma_queue(hw_, setup);
  args.queue_id = id;
  args.doorbell_offset = page->offset + id * sizeof(uint64_t);
  if (!started_) start_thread();
  return 0;
}

int Scheduler::update_queue(const kfd_ioctl_update_queue_args& args) {
  auto lock = interrupt();
  auto it = queues_.find(args.queue_id);
  if (it == queues_.end()) return -EINVAL;
  it->second->active = args.ring_base_address && (args.queue_percentage & 0xff);
  return 0;
}

int Scheduler::destroy_queue(uint32_t id) {
  auto lock = interrupt();
  return queues_.erase(id) ? 0 : -EINVAL;
}

void Scheduler::start_thread() {
  // The program's signal handlers must not run on the hardware.
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  std::thread([this] { run(); }).detach();
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  started_ = true;
}

// Doorbells and signals are plain stores, so they are polled: often after recent work, and once a
// millisecond when idle.
void Scheduler::run() {
  pthread_setname_np(pthread_self(), "vgpu");
  prctl(PR_SET_TIMERSLACK, 1);
  std::unique_lock lock(mutex_);
  uint64_t last_progress = now_ns();
  Busy stepping;  // a signal changes before its interrupt is raised
  for (;;) {
    wake_.wait(lock, [this] { return !queues_.empty() && contenders_ == 0; });
    uint64_t next = Queue::kWaiting;
    stepping.set(true);
    for (auto& [id, queue] : queues_)
      if (queue->active) next = std::min(next, queue->step());
    stepping.set(false);

    const uint64_t now = now_ns();
    if (next < now + kMinSleepNs) {
      last_progress = now;
      continue;
    }
    uint64_t backoff = std::clamp((now - last_progress) / 4, kMinSleepNs, kMaxSleepNs);
    wake_.wait_for(lock, std::chrono::nanoseconds(std::min(backoff, next - now)));
  }
}

}  // namespace vgpu
