// The AQL packet processor. Packets of one queue complete strictly one after another.
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa_ext_amd.h>

#include <algorithm>
#include <cstddef>
#include <deque>

#include "blit.h"
#include "queue.h"
#include "timing.h"

namespace vgpu {
namespace {

union Packet {
  uint16_t header;
  hsa_kernel_dispatch_packet_t dispatch;
  hsa_barrier_and_packet_t barrier;  // barrier-or has the same layout
  hsa_amd_barrier_value_packet_t vendor;
};
static_assert(sizeof(Packet) == 64);

constexpr uint8_t kVendorPm4 = 1;
// Requests to the runtime, sent through amd_queue_t::queue_inactive_signal.
constexpr int64_t kNeedScratch = 1, kReclaimScratch = 512;

// What ROCr 7 and the firmware tell each other so that scratch can be taken from a running queue. These are
// fields of amd_queue_v2_t, which older headers lack.
class AsyncReclaim {
 public:
  explicit AsyncReclaim(amd_queue_t* queue) : queue_(reinterpret_cast<char*>(queue)) {
    if (config().model.reclaims_scratch) *field<uint32_t>(kCaps) |= kFirmwareCan;
  }

  // Whether the packet may use the queue's scratch. If so, the runtime learns that it does.
  bool claim(uint64_t packet) {
    if (load(field<uint32_t>(kCaps)) != (kFirmwareCan | kRuntimeCan)) return true;
    if (packet > load(field<uint64_t>(kMaxUseIndex))) return false;
    store(field<uint64_t>(kLastUsedIndex), packet);
    return true;
  }

 private:
  static constexpr size_t kCaps = 40, kMaxUseIndex = 184, kLastUsedIndex = 256;
  static constexpr uint32_t kFirmwareCan = 1, kRuntimeCan = 2;

  template <class T>
  T* field(size_t offset) {
    return reinterpret_cast<T*>(queue_ + offset);
  }

  char* const queue_;
};

class AqlQueue final : public Queue {
 public:
  AqlQueue(Hardware& hardware, const QueueSetup& setup)
      : Queue(hardware, setup),
        ring_(static_cast<Packet*>(hw_.memory.translate(setup.ring, setup.ring_bytes))),
        // The driver is only told where the read index is; the descriptor surrounds it.
        queue_(hw_.memory.at<amd_queue_t>(setup.read_pointer - offsetof(amd_queue_t, read_dispatch_id))),
        reclaim_(queue_),
        timing_(setup.id),
        omissions_(setup.id) {}

  uint64_t step() override {
    notice_packets();
    switch (state_) {
      case State::Fetch:
        return fetch();
      case State::Barrier:
        return barrier_passed() ? retire() : kWaiting;
      case State::Kernel:
        return now_ns() >= end_ ? finish_kernel() : end_;
      case State::AwaitScratch:
        return signal_value(queue_->queue_inactive_signal) == 0 ? enter(State::Fetch) : kWaiting;
      case State::AwaitReclaim:
        return scratch_is_single_use() ? kWaiting : enter(State::Fetch);
    }
    return kWaiting;
  }

 private:
  enum class State { Fetch, Barrier, Kernel, AwaitScratch, AwaitReclaim };

  uint64_t enter(State state) {
    state_ = state;
    return kProgress;
  }

  uint64_t capacity() const { return setup_.ring_bytes / sizeof(Packet); }
  Packet& slot(uint64_t ahead = 0) { return ring_[(next_ + ahead) % capacity()]; }
  unsigned type() const { return packet_.header & 0xff; }

  void notice_packets() {
    const uint64_t limit = std::min(submitted(), next_ + capacity());
    while (next_ + seen_.size() < limit &&
           (load(&slot(seen_.size()).header) & 0xff) != HSA_PACKET_TYPE_INVALID)
      seen_.push_back(now_ns());
  }

  uint64_t fetch() {
    if (seen_.empty()) return kWaiting;
    packet_ = slot();
    start_ = now_ns();
    switch (type()) {
      case HSA_PACKET_TYPE_KERNEL_DISPATCH:
        return launch_kernel();
      case HSA_PACKET_TYPE_BARRIER_AND:
      case HSA_PACKET_TYPE_BARRIER_OR:
        return enter(State::Barrier);
      case HSA_PACKET_TYPE_VENDOR_SPECIFIC:
        if (packet_.vendor.header.AmdFormat == HSA_AMD_PACKET_TYPE_BARRIER_VALUE)
          return enter(State::Barrier);
        // PM4 is not interpreted. The runtime sends it to flush caches after loading code.
        if (packet_.vendor.header.AmdFormat == kVendorPm4) {
          hw_.kernels.forget();
          return retire();
        }
    }
    fatal("queue %u: unsupported AQL packet %lu (header %#x, format %u)", setup_.id, next_, packet_.header,
          packet_.vendor.header.AmdFormat);
  }

  // Hands the slot back to the producer.
  void release_slot() {
    seen_.pop_front();
    store(&slot().header, HSA_PACKET_TYPE_INVALID);
    store(&queue_->read_dispatch_id, ++next_);
  }

  uint64_t retire() {
    timing_.interrupt();
    end_ = now_ns();
    release_slot();
    complete({});
    return enter(State::Fetch);
  }

  bool barrier_passed() {
    if (type() == HSA_PACKET_TYPE_VENDOR_SPECIFIC) return value_barrier_passed();
    unsigned total = 0, satisfied = 0;
    for (hsa_signal_t& dependency : packet_.barrier.dep_signal) {
      if (!dependency.handle) continue;
      total++;
      if (signal_value(dependency) != 0) continue;
      satisfied++;
      dependency.handle = 0;  // seen at zero once is enough; the signal may be reused
    }
    return satisfied == total || (type() == HSA_PACKET_TYPE_BARRIER_OR && satisfied > 0);
  }

  bool value_barrier_passed() {
    const auto& barrier = packet_.vendor;
    if (!barrier.signal.handle) return true;
    int64_t value = signal_value(barrier.signal) & barrier.mask;
    switch (barrier.cond) {
      case HSA_SIGNAL_CONDITION_EQ:
        return value == barrier.value;
      case HSA_SIGNAL_CONDITION_NE:
        return value != barrier.value;
      case HSA_SIGNAL_CONDITION_LT:
        return value < barrier.value;
      default:
        return value >= barrier.value;
    }
  }

  uint64_t launch_kernel() {
    // The runtime finds the packet through the read index, so the slot is not released yet.
    if (!claim_scratch()) return ask_runtime(kNeedScratch, State::AwaitScratch);
    const Kernel& kernel = hw_.kernels.identify(packet_.dispatch.kernel_object);
    name_ = kernel.name;
    bytes_ = run_blit(hw_.memory, kernel, uint64_t(packet_.dispatch.kernarg_address));
    // After the bytes have moved, so that the host's speed has no part in a kernel's length.
    const Interval planned = timing_.next(seen_.front(), now_ns());
    start_ = planned.start;
    end_ = planned.end;
    release_slot();
    return enter(State::Kernel);
  }

  uint64_t finish_kernel() {
    const bool is_rocr_kernel = name_.rfind("<rocr", 0) == 0;
    const Omitted omitted = is_rocr_kernel ? Omitted{} : omissions_.next();
    hw_.log.dispatch({setup_.gpu, setup_.id, start_, end_, omitted}, queue_->hsa_queue.id, next_ - 1,
                     packet_.dispatch, name_, bytes_);
    complete(omitted);
    if (packet_.dispatch.private_segment_size && scratch_is_single_use())
      return ask_runtime(kReclaimScratch, State::AwaitReclaim);
    return enter(State::Fetch);
  }

  bool claim_scratch() {
    if (!packet_.dispatch.private_segment_size) return true;
    // Bits 12..24 of COMPUTE_TMPRING_SIZE hold the scratch of one 64-lane wave, in KiB.
    uint64_t wave_bytes = (load(&queue_->compute_tmpring_size) >> 12 & 0x1fff) * 1024;
    return packet_.dispatch.private_segment_size * 64ull <= wave_bytes && reclaim_.claim(next_);
  }

  bool scratch_is_single_use() const {
    return load(&queue_->queue_properties) & AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE;
  }

  uint64_t ask_runtime(int64_t request, State state) {
    timing_.interrupt();
    amd_signal_t* signal = hw_.memory.at<amd_signal_t>(queue_->queue_inactive_signal.handle);
    store(&signal->value, request);
    if (signal->event_mailbox_ptr) hw_.events.set(signal->event_id);
    return enter(state);
  }

  int64_t signal_value(hsa_signal_t signal) {
    return load(&hw_.memory.at<amd_signal_t>(signal.handle)->value);
  }

  // All packet types keep their completion signal in the last 8 bytes.
  void complete(Omitted omitted) {
    if (!packet_.dispatch.completion_signal.handle) return;
    auto* signal = hw_.memory.at<amd_signal_t>(packet_.dispatch.completion_signal.handle);
    if (load(&queue_->queue_properties) & AMD_QUEUE_PROPERTIES_ENABLE_PROFILING) {
      if (!omitted.start) signal->start_ts = gpu_ticks(setup_.gpu, start_);
      if (!omitted.end) signal->end_ts = gpu_ticks(setup_.gpu, end_);
    }
    // Read these first: once the value changes, the owner may destroy the signal.
    const bool interrupt = signal->event_mailbox_ptr != 0;
    const uint32_t event = signal->event_id;
    __atomic_fetch_sub(&signal->value, 1, __ATOMIC_SEQ_CST);
    if (interrupt) hw_.events.set(event);
  }

  Packet* const ring_;
  amd_queue_t* const queue_;
  AsyncReclaim reclaim_;
  uint64_t next_ = 0;
  std::deque<uint64_t> seen_;  // when each packet from next_ on was first found ready
  KernelTiming timing_;
  StampOmissions omissions_;
  State state_ = State::Fetch;

  // The packet in progress.
  Packet packet_;
  std::string name_;
  uint64_t start_ = 0, end_ = 0, bytes_ = 0;
};

}  // namespace

std::unique_ptr<Queue> make_aql_queue(Hardware& hardware, const QueueSetup& setup) {
  return std::make_unique<AqlQueue>(hardware, setup);
}

}  // namespace vgpu
