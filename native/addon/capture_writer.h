// Appends blocks to a capture file.
#pragma once

#include <mutex>
#include <optional>

#include "addon/flight_recorder.h"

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

  // These two let a flight recorder free the names that no record can use any more.
  void end_pass();
  void forget(uint32_t process);

  // Where the next event will be: see capture_file.h.
  uint64_t position();

  // The errno of the first write that failed, or 0.
  int error() const { return file_.error(); }

 private:
  bool extend(BlockType type, std::string_view payload, Origin origin);

  BlockFile file_;
  std::mutex mutex_;
  uint64_t size_ = 0;
  bool has_launch_ = false;
  std::optional<FlightRecorder> recorder_;
};

}  // namespace rocprof_ts
