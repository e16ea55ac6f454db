#include "addon/collector/ring_reader.h"

#include <sys/mman.h>

#include <algorithm>
#include <vector>

#include "addon/record_bytes.h"

namespace rocprof_ts {
namespace {

// A ring that waits for its next thread keeps at most so much, which spares brief threads a system call.
constexpr uint64_t kKeptBytes = 64 << 10;

// What has a record for its start and one for its end counts once.
bool is_counted(RecordType type) {
  switch (type) {
    case RecordType::kPadding:
    case RecordType::kFact:
    case RecordType::kLaunched:
    case RecordType::kRangeStarted:
    case RecordType::kEntered:
      return false;
    default:
      return true;
  }
}

uint64_t count_records(std::string_view bytes) {
  uint64_t count = 0;
  for (size_t at = 0; at < bytes.size();) {
    const auto header = read<RecordHeader>(bytes.substr(at));
    if (!header.words) break;
    count += is_counted(RecordType(header.tag >> 12));
    at += header.words * size_t{8};
  }
  return count;
}

// The first records, as many as fit. If none does, all are left to be refused at once.
std::string_view fitting(std::string_view records, uint64_t room) {
  if (records.size() <= room) return records;
  size_t size = 0;
  for (size_t next;
       (next = read<RecordHeader>(records.substr(size)).words * size_t{8}) && size + next <= room;)
    size += next;
  return size ? records.substr(0, size) : records;
}

}  // namespace

uint64_t RingReader::look(CaptureWriter& capture) {
  // This is read first: once a thread has ended, all that it wrote is there.
  finished_ = producer_ended();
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
  end_ = tail_ + backlog;
  return backlog;
}

uint64_t RingReader::ticks_after(uint64_t bytes) const {
  if (end_ - tail_ <= bytes) return kEndOfTime;
  uint64_t latest = 0;
  for (uint64_t at = tail_; at < tail_ + bytes;) {
    const std::string_view record = record_at(at);
    latest = std::max(latest, ticks_of(record));
    at += record.size();
  }
  return latest;
}

uint64_t RingReader::drain(CaptureWriter& capture, uint64_t until) {
  const uint64_t start = tail_;
  uint64_t end = until == kEndOfTime ? end_ : tail_;
  for (std::string_view record; end < end_ && ticks_of(record = record_at(end)) <= until;)
    end += record.size();
  while (tail_ < end) {
    const std::string_view records = fitting(bytes_at(tail_, end), capture.room());
    if (!capture.append(BlockType::kRecords, records, origin())) unwritten_ += count_records(records);
    tail_ += records.size();
  }
  if (ring_.header.tail.load(std::memory_order_relaxed) != tail_) {
    ring_.header.tail.store(tail_, std::memory_order_release);
  }
  report_drops(capture);
  return end - start;
}

// The ring's bytes from `position`, as far as they are contiguous.
std::string_view RingReader::bytes_at(uint64_t position, uint64_t end) const {
  const uint64_t offset = position % kRingBytes;
  return {ring_.data + offset, std::min(end - position, kRingBytes - offset)};
}

// The record at `position`. If its size makes no sense, it takes in all the bytes that follow.
std::string_view RingReader::record_at(uint64_t position) const {
  const std::string_view rest = bytes_at(position, end_);
  const size_t bytes = read<RecordHeader>(rest).words * size_t{8};
  return bytes ? rest.substr(0, bytes) : rest;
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

void RingReader::release_memory() {
  if (tail_ - released_at_ < kKeptBytes) return;
  madvise(ring_.data, kRingBytes, MADV_REMOVE);
  released_at_ = tail_;
}

void RingReader::reset() {
  release_memory();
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
