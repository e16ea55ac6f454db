// The SDMA (copy engine) packet processor, for the gfx9 encoding.
#include <algorithm>

#include "queue.h"

namespace vgpu {
namespace {

enum Opcode : uint8_t {
  kNop = 0,
  kCopy = 1,
  kFence = 5,
  kTrap = 6,
  kPoll = 8,
  kAtomic = 10,
  kFill = 11,
  kTimestamp = 13,
};
constexpr unsigned kCopyLinear = 0, kCopyRect = 4;
constexpr unsigned kAtomicAdd64 = 47;
constexpr uint64_t kSliceBytes = 256 << 10;  // a long copy lets other queues run this often

constexpr uint32_t bits(uint32_t word, unsigned low, unsigned width) {
  return word >> low & ((1ull << width) - 1);
}

class SdmaQueue final : public Queue {
 public:
  SdmaQueue(Hardware& hardware, const QueueSetup& setup)
      : Queue(hardware, setup),
        ring_(static_cast<uint32_t*>(hw_.memory.translate(setup.ring, setup.ring_bytes))),
        read_pointer_(hw_.memory.at<uint64_t>(setup.read_pointer)),
        omissions_(setup.id) {}

  uint64_t step() override {
    const uint64_t limit = submitted();
    const uint8_t op = next_ < limit ? word(0) : 0;
    if (transfer_.op && op != kCopy && op != kFill) end_transfer();
    if (next_ >= limit) return kWaiting;
    switch (op) {
      case kNop:
        return advance(1 + bits(word(0), 16, 14));
      case kCopy:
        if (bits(word(0), 8, 8) == kCopyLinear) return copy_linear();
        if (bits(word(0), 8, 8) == kCopyRect) return copy_rect();
        break;
      case kFill:
        return fill();
      case kPoll:
        return poll();
      case kTimestamp:
        return timestamp();
      case kFence:
        end_submission();
        store(hw_.memory.at<uint32_t>(pair(1)), word(3));
        return advance(4);
      case kAtomic:
        if (bits(word(0), 25, 7) != kAtomicAdd64) break;
        end_submission();
        __atomic_fetch_add(hw_.memory.at<uint64_t>(pair(1)), pair(3), __ATOMIC_SEQ_CST);
        return advance(8);
      case kTrap:
        hw_.events.set(bits(word(1), 0, 28));
        return advance(2);
    }
    fatal("queue %u: unsupported SDMA packet %#x", setup_.id, word(0));
  }

 private:
  // Consecutive copy or fill packets, which is how the runtime splits one request.
  struct Transfer {
    const char* op;
    uint64_t to, from, bytes, start;
  };

  uint32_t word(unsigned i) const { return ring_[(next_ / 4 + i) % (setup_.ring_bytes / 4)]; }
  uint64_t pair(unsigned i) const { return word(i) | uint64_t(word(i + 1)) << 32; }

  uint64_t advance(unsigned words) {
    next_ += words * 4;
    store(read_pointer_, next_);
    return kProgress;
  }

  void add_to_transfer(const char* op, uint64_t to, uint64_t from, uint64_t bytes) {
    if (!transfer_.op) transfer_ = {op, to, from, 0, stamp_ ? stamp_ : now_ns()};
    transfer_.bytes += bytes;
  }

  void end_transfer() {
    stamp_ = now_ns();
    hw_.log.transfer({setup_.gpu, setup_.id, transfer_.start, stamp_, omitted_}, transfer_.op, transfer_.to,
                     transfer_.from, transfer_.bytes);
    transfer_ = {};
    transferred_ = true;
  }

  void end_submission() {
    stamp_ = 0;
    if (transferred_) omitted_ = omissions_.next();
    transferred_ = false;
  }

  uint64_t timestamp() {
    if (!stamp_) stamp_ = now_ns();
    const bool omit = transferred_ ? omitted_.end : omitted_.start;
    if (!omit) store(hw_.memory.at<uint64_t>(pair(1)), gpu_ticks(setup_.gpu, stamp_));
    return advance(3);
  }

  uint64_t copy_linear() {
    const uint64_t size = bits(word(1), 0, 30) + 1ull, from = pair(3), to = pair(5);
    const uint64_t slice = std::min(size - copied_, kSliceBytes);
    add_to_transfer("copy", to, from, slice);
    hw_.memory.copy(to + copied_, from + copied_, slice);
    copied_ += slice;
    if (copied_ < size) return kProgress;
    copied_ = 0;
    return advance(7);
  }

  uint64_t copy_rect() {
    const unsigned shift = bits(word(0), 29, 3);  // log2 of the element size
    // Source (words 1..5) and target (6..10): base, x and y, z and row pitch, slice pitch.
    auto row_address = [&](unsigned at, uint64_t y, uint64_t z) {
      y += bits(word(at + 2), 16, 14);
      z += bits(word(at + 3), 0, 11);
      uint64_t element = bits(word(at + 2), 0, 14) + y * (bits(word(at + 3), 13, 19) + 1) +
                         z * (bits(word(at + 4), 0, 28) + 1);
      return pair(at) + (element << shift);
    };
    const uint64_t row_bytes = (bits(word(11), 0, 14) + 1ull) << shift;
    const uint64_t rows = bits(word(11), 16, 14) + 1, slices = bits(word(12), 0, 11) + 1;
    add_to_transfer("copy", row_address(6, 0, 0), row_address(1, 0, 0), row_bytes * rows * slices);
    for (uint64_t z = 0; z < slices; z++)
      for (uint64_t y = 0; y < rows; y++)
        hw_.memory.copy(row_address(6, y, z), row_address(1, y, z), row_bytes);
    return advance(13);
  }

  uint64_t fill() {
    const uint32_t value = word(3), width = 1u << bits(word(0), 30, 2);
    const uint64_t size = (bits(word(4), 0, 30) & -width) + width;
    add_to_transfer("fill", pair(1), 0, size);
    hw_.memory.fill(pair(1), size, &value, std::min(width, 4u));
    return advance(5);
  }

  uint64_t poll() {
    // Polling a register instead of memory is how the runtime flushes the host data path.
    if (!bits(word(0), 31, 1)) return advance(6);
    const uint32_t value = load(hw_.memory.at<uint32_t>(pair(1))) & word(4), wanted = word(3);
    const bool outcome[] = {true,
                            value < wanted,
                            value <= wanted,
                            value == wanted,
                            value != wanted,
                            value >= wanted,
                            value > wanted,
                            true};
    stamp_ = 0;
    return outcome[bits(word(0), 28, 3)] ? advance(6) : kWaiting;
  }

  const uint32_t* const ring_;
  uint64_t* const read_pointer_;
  uint64_t next_ = 0;    // byte offset; only grows
  uint64_t copied_ = 0;  // progress within the current linear copy
  Transfer transfer_ = {};
  // The instant shared by a transfer's start or end and the timestamp packet next to it, so that
  // the log and the runtime see the same times. 0 outside a submission.
  uint64_t stamp_ = 0;
  bool transferred_ = false;  // in this submission, so that the next timestamp is its end
  StampOmissions omissions_;
  Omitted omitted_ = omissions_.next();  // drawn ahead, since the start is stamped before the copy is seen
};

}  // namespace

std::unique_ptr<Queue> make_sdma_queue(Hardware& hardware, const QueueSetup& setup) {
  return std::make_unique<SdmaQueue>(hardware, setup);
}

}  // namespace vgpu
