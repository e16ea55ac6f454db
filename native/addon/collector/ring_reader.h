// The collector's end of a ring.
#pragma once

#include "addon/journal/capture_writer.h"
#include "protocol/shared_memory.h"

namespace rocprof_ts {

constexpr uint64_t kEndOfTime = UINT64_MAX;

class RingReader {
 public:
  explicit RingReader(Ring& ring) : ring_(ring) { reset(); }

  bool producer_ended() const { return ring_.header.producer.broken(); }

  // Zeros until a thread has taken the ring.
  Origin origin() const { return origin_; }

  // Notes the records that are published by now: the backlog. Returns its size.
  uint64_t look(CaptureWriter& capture);
  // Whether the backlog is the last of a thread that has ended.
  bool is_finished() const { return finished_; }
  // When the first `bytes` of the backlog had been written, or kEndOfTime if it has no more than those.
  uint64_t ticks_after(uint64_t bytes) const;
  // Moves the backlog to the capture, up to its first record that is later than `until`. Returns their size.
  uint64_t drain(CaptureWriter& capture, uint64_t until = kEndOfTime);
  void save_frames(CaptureWriter& capture) const;
  // Readies the ring for another thread.
  void reset();

  // Records that were taken from the ring, but that the disk refused.
  uint64_t unwritten() const { return unwritten_; }

 private:
  std::string_view bytes_at(uint64_t position, uint64_t end) const;
  std::string_view record_at(uint64_t position) const;
  bool check_owner(bool has_records);
  void report_drops(CaptureWriter& capture);
  void release_memory();

  Ring& ring_;
  uint64_t tail_ = 0, end_ = 0, reported_drops_ = 0, unwritten_ = 0;
  uint64_t released_at_ = 0;  // the position at which the ring last gave its memory back
  Origin origin_{};
  bool finished_ = false, scribbled_ = false, position_was_wrong_ = false;
};

}  // namespace rocprof_ts
