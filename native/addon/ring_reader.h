// The collector's end of a ring.
#pragma once

#include "addon/capture_writer.h"
#include "protocol/shared_memory.h"

namespace rocprof_ts {

class RingReader {
 public:
  explicit RingReader(Ring& ring) : ring_(ring) { reset(); }

  // Ask before drain(): what a thread wrote is all there once it has ended.
  bool producer_ended() const { return ring_.header.producer.broken(); }

  // Zeros until a thread has taken the ring.
  Origin origin() const { return origin_; }

  // Moves all published records to the capture. Returns their size.
  uint64_t drain(CaptureWriter& capture);
  void save_frames(CaptureWriter& capture) const;
  // Readies the ring for another thread.
  void reset();

  // Records that were taken from the ring, but that the disk refused.
  uint64_t unwritten() const { return unwritten_; }

 private:
  bool check_owner(bool has_records);
  void report_drops(CaptureWriter& capture);

  Ring& ring_;
  uint64_t tail_ = 0, reported_drops_ = 0, unwritten_ = 0;
  Origin origin_{};
  bool scribbled_ = false, position_was_wrong_ = false;
};

}  // namespace rocprof_ts
