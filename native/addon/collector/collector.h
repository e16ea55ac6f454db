// Owns a run's shared memory, and the thread that empties its rings into the capture file.
#pragma once

#include <functional>
#include <future>
#include <map>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "addon/collector/control_guard.h"
#include "addon/collector/ending_reader.h"
#include "addon/collector/mailbox.h"
#include "addon/collector/ring_reader.h"
#include "addon/collector/shared_segment.h"

namespace rocprof_ts {

class Collector {
 public:
  // The last three are for the control block's fields of those names. Throws if shared memory is not to be
  // had.
  Collector(int capture_fd, std::string_view variables, std::string_view ranks, bool keeps_secrets);
  ~Collector() { stop(); }

  // The value of kCollectorVariable.
  std::string address() const;
  void set_modes(std::string_view modes);
  // From any thread, at any time.
  void set_paused(Pause reason, bool paused);
  // Before any process joins.
  void set_rules(const SwitchRules& rules) {
    guard_.change(*control_, [&] { control_->rules = rules; });
  }
  const SwitchTally& tally() { return control_->tally; }
  Mailbox& mailbox() { return mailbox_; }
  CaptureWriter& capture() { return capture_; }

  void start();
  // Returns after a last drain. Processes that are still running go on untraced.
  void stop();

  // Collects all that has been recorded so far, and returns the capture's position after it.
  uint64_t flush();
  // The traced processes that are running.
  std::set<uint32_t> pids();

  // Records that the disk refused.
  uint64_t unwritten();
  // For how long the program had waited for the collector when that stopped.
  uint64_t held_up_ns() const { return held_up_ns_; }

 private:
  void run();
  void between_passes(std::function<void()> errand);
  uint64_t drain_rings(bool last);
  void drain_in_time_order(const std::vector<RingReader*>& busy);
  void report_ringless();
  void keep_spare_rings(size_t free_rings);
  void anchor();
  void let_dying_processes_end();
  std::map<uint32_t, uint32_t> ring_holders() const;
  void keep_only_survivors();
  void forget_ended_processes();

  SharedSegment<Control> control_;
  ControlGuard guard_;
  const uint64_t token_;
  Mailbox mailbox_;
  const bool use_tsc_;
  std::vector<SharedSegment<Segment>> segments_;
  std::vector<RingReader> rings_;
  EndingReader endings_;
  std::map<uint32_t, uint32_t> pids_;  // by process key
  CaptureWriter capture_;
  uint8_t pauses_ = 0;  // changed under the guard

  uint64_t started_ns_ = 0, next_anchor_ns_ = 0, next_sweep_ns_ = 0, held_up_ns_ = 0;
  uint64_t reported_drops_[size_t(Shortage::kCount)] = {};
  std::atomic<bool> followed_{false};
  uint64_t last_anchor_ns_ = 0, owed_anchors_ = 0, bytes_since_anchor_ = 0;
  std::atomic<std::packaged_task<void()>*> errand_{nullptr};
  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

}  // namespace rocprof_ts
