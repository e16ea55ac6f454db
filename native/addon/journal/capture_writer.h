// Appends blocks to a capture file.
#pragma once

#include <mutex>
#include <optional>

#include "addon/journal/disk_limit.h"
#include "addon/journal/flight_recorder.h"

namespace rocprof_ts {

class CaptureWriter {
 public:
  // Writes the file's header. The descriptor stays the caller's.
  explicit CaptureWriter(int fd);

  // A block is written whole or not at all, so a full disk leaves a capture that can be read.
  bool append(BlockType type, std::string_view payload, Origin origin = {});

  // From here on, the file never outgrows `max_bytes`. Returns false if that leaves too little room.
  bool limit(uint64_t max_bytes);

  bool is_limited() const { return recorder_.has_value(); }

  // Once records would pass `limit`, they and all later ones are refused. A flight recorder ignores it.
  void set_disk_limit(DiskLimit limit);
  // The largest payload that it would still take.
  uint64_t room();
  bool is_past_disk_limit() const { return is_past_disk_limit_; }

  // These two let a flight recorder free the names that no record can use any more.
  void end_pass();
  void forget(uint32_t process);
  // Call after the last pass.
  void repeat_unfinished();

  // Where the next event will be: see capture_file.h.
  uint64_t position();

  // The errno of the first write that failed, or 0.
  int error() const { return file_.error(); }

 private:
  bool is_refused(BlockType type, uint64_t bytes);
  bool extend(BlockType type, std::string_view payload, Origin origin);

  BlockFile file_;
  std::mutex mutex_;
  uint64_t size_ = 0;
  bool has_launch_ = false;
  DiskLimit disk_limit_;
  std::atomic<bool> is_past_disk_limit_{false};
  uint64_t late_anchors_ = 0;
  std::optional<FlightRecorder> recorder_;
};

}  // namespace rocprof_ts
