#include "addon/ring_reader.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "protocol/records.h"

namespace rocprof_ts {
namespace {

uint64_t count_records(std::string_view bytes) {
  uint64_t count = 0;
  for (size_t at = 0; at < bytes.size();) {
    RecordHeader header;
    memcpy(&header, bytes.data() + at, sizeof header);
    if (!header.words) break;
    // What has a record for its start and one for its end counts once.
    const auto type = RecordType(header.tag >> 12);
    count += type > RecordType::kFact && type != RecordType::kLaunched && type != RecordType::kRangeStarted;
    at += header.words * size_t{8};
  }
  return count;
}

}  // namespace

uint64_t RingReader::drain(CaptureWriter& capture) {
  const uint64_t head = ring_.header.head.load(std::memory_order_acquire);
  uint64_t backlog = head - tail_;
  // The producer's next record puts a scribbled position right again, so just leave the ring until then.
  const bool scribbled = backlog > kRingBytes || backlog % 8;
  if (scribbled && !scribbled_)
    capture.append(BlockType::kLoss, bytes_of(Loss{LossCause::kScribbled, 1}), origin());
  if ((scribbled_ = scribbled)) backlog = 0;

  for (const uint64_t end = tail_ + backlog; tail_ < end;) {
    const uint64_t offset = tail_ % kRingBytes;
    const std::string_view records(ring_.data + offset, std::min(end - tail_, kRingBytes - offset));
    if (!capture.append(BlockType::kRecords, records, origin())) unwritten_ += count_records(records);
    tail_ += records.size();
  }
  if (ring_.header.tail.load(std::memory_order_relaxed) != tail_) {
    ring_.header.tail.store(tail_, std::memory_order_release);
  }
  report_drops(capture);
  return backlog;
}

void RingReader::report_drops(CaptureWriter& capture) {
  const uint64_t dropped = ring_.header.dropped;
  if (dropped <= reported_drops_) return;
  const Loss loss{LossCause::kRingFull, dropped - reported_drops_};
  if (!capture.append(BlockType::kLoss, bytes_of(loss), origin())) unwritten_ += dropped - reported_drops_;
  reported_drops_ = dropped;
}

void RingReader::save_frames(CaptureWriter& capture) const {
  std::vector<Frame> open;
  for (const FrameStack* stack : {&ring_.header.calls, &ring_.header.ranges}) {
    open.insert(open.end(), stack->frames, stack->frames + std::min(stack->depth.load(), kVisibleFrames));
  }
  if (open.empty()) return;
  capture.append(BlockType::kFrames,
                 {reinterpret_cast<const char*>(open.data()), open.size() * sizeof(Frame)}, origin());
}

void RingReader::reset() {
  RingHeader& header = ring_.header;
  // The next thread goes on from the same position, as that page is the one most likely in memory.
  header.head = header.tail = tail_;
  header.dropped = reported_drops_ = 0;
  header.calls.depth = header.ranges.depth = 0;
  header.process = 0;
  header.producer.reset();
  scribbled_ = false;
}

}  // namespace rocprof_ts
