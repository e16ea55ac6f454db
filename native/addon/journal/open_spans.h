// What one process has begun and not ended. A flight recorder overwrites the beginnings, though a hang is
// just when they are wanted, so it writes them again at the end of the run.
#pragma once

#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "protocol/capture_file.h"
#include "protocol/records.h"
#include "protocol/shared_memory.h"

namespace rocprof_ts {

class OpenSpans {
 public:
  // The kLaunched or kRangeStarted record of a kernel, copy or start/stop range.
  struct Start {
    Origin origin;
    uint64_t ticks;
    char bytes[sizeof(LaunchedRecord)];
    uint32_t size;

    std::string_view record() const { return {bytes, size}; }
  };
  // A call or pushed range that was open when its thread ended.
  struct LeftFrame {
    Origin origin;
    Frame frame;
  };

  // Must see each of the process's records once.
  void follow(std::string_view record, Origin origin);
  // Returns false once there are too many.
  bool leave(const Frame& frame, Origin origin);
  // Call after each pass over the rings.
  void end_pass();

  bool empty() const { return starts_.empty() && frames_.empty(); }
  // Oldest first.
  std::vector<Start> starts() const;
  const std::vector<LeftFrame>& frames() const { return frames_; }

 private:
  void begin(uint64_t key, std::string_view record, Origin origin);
  void end(uint64_t key);

  std::unordered_map<uint64_t, Start> starts_;
  // Ends that came first, from another thread's ring, in this pass and in the last.
  std::unordered_set<uint64_t> early_, earlier_;
  std::vector<LeftFrame> frames_;
};

}  // namespace rocprof_ts
