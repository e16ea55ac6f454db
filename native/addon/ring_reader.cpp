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
    count += type > RecordType::kFact && type != RecordType::kLaunched && type != RecordType::kRangeStarted &&
             type != RecordType::kEntered;
    at += header.words * size_t{8};
  }
  return count;
}

}  // namespace

uint64_t RingReader::drain(CaptureWriter& capture) {
  const uint64_t head = ring_.header.head.load(std::memory_order_acquire);
  uint64_t backlog = head - tail_;
  const bool position_is_wrong = backlog > kRingBytes || backlog % 8;
  const bool scribbled = !check_owner(backlog > 0) || position_is_wrong;
  if (scribbled && !scribbled_)
    capture.append(BlockType::kLoss, bytes_of(Loss{LossCause::kScribbled, 1}), origin());
  scribbled_ = scribbled;
  // The producer's next record puts a scribbled head right again. If it stays wrong, it may be our tail that
  // a scribble has led astray, and the producer would wait for ever unless we follow it.
  if (position_is_wrong && position_was_wrong_) tail_ = as_position(head);
  if ((position_was_wrong_ = position_is_wrong)) backlog = 0;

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

// Notes who has taken the ring, once, so that a stray write cannot give its records to another.
// Returns whether the header still agrees.
bool RingReader::check_owner(bool has_records) {
  const RingHeader& header = ring_.header;
  const auto owned_by = [&](uint32_t thread) {
    return header.producer.held_by(thread) || header.producer.broken();
  };
  // A producer takes the lifeline, then names itself, the thread last, and only then writes.
  const uint32_t thread = header.thread.load(std::memory_order_acquire);
  if (!origin_.process && (!thread || header.producer.held_by(0))) return !has_records;
  const Origin named{header.process, header.pid, thread};
  if (!origin_.process && owned_by(named.thread)) origin_ = named;
  return origin_.process && bytes_of(named) == bytes_of(origin_) && owned_by(origin_.thread);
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
  header.thread = 0;
  header.producer.reset();
  origin_ = {};
  scribbled_ = position_was_wrong_ = false;
}

}  // namespace rocprof_ts
