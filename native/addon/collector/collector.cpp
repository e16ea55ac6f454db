#include "addon/collector/collector.h"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <future>
#include <memory>
#include <random>
#include <stdexcept>

#include "addon/collector/anchor.h"
#include "protocol/futex.h"

namespace rocprof_ts {
namespace {

// Spinning would slow the producers down, so the collector sleeps between passes: briefly while they
// are busy, and long enough otherwise to cost an idle job nothing.
constexpr uint64_t kMinSleepNs = 500'000, kMaxSleepNs = 16'000'000;
constexpr uint64_t kBusyBytes = kRingBytes / 16;

// Frequent at first, for short runs, and at least every second, as NTP keeps adjusting the clock.
constexpr uint64_t kMinAnchorIntervalNs = 2'000'000, kMaxAnchorIntervalNs = 1'000'000'000;
// The library's callbacks and the packer hold a record back until two anchors follow it. So anchors come
// often in time, for the callbacks, and often in bytes, for the packer.
constexpr uint64_t kFollowedAnchorIntervalNs = 10'000'000, kBytesPerAnchor = 256 << 10;

// How far the order in a capture of limited size may stray from that of time: half of its smallest page.
constexpr uint64_t kStepBytes = 64 << 10, kMinShareBytes = 512;

constexpr size_t kSpareRings = kRingsPerSegment / 2;

constexpr uint64_t kDyingNs = 200'000'000;
constexpr uint64_t kSweepIntervalNs = 1'000'000'000;

// Whether the process has this segment. A pid alone does not tell: it outlasts an exec, is reused, and may be
// of another PID namespace.
bool has_attached(uint32_t pid, int segment_id) {
  std::ifstream maps("/proc/" + std::to_string(pid) + "/maps");
  for (std::string line; std::getline(maps, line);) {
    int inode, end = 0;
    if (sscanf(line.c_str(), "%*s %*s %*s %*s %d /SYSV%n", &inode, &end) == 1 && end && inode == segment_id)
      return true;
  }
  return false;
}

uint64_t random_token() {
  std::random_device source;
  return uint64_t{source()} << 32 | source();
}

}  // namespace

Collector::Collector(int capture_fd, std::string_view variables, std::string_view ranks, bool keeps_secrets)
    : token_(random_token()),
      mailbox_(random_token(), token_),
      use_tsc_(tsc_is_reliable()),
      capture_(capture_fd) {
  if (control_) keep_spare_rings(0);
  if (rings_.empty())
    throw std::runtime_error(
        "System V shared memory is not available: 33 MiB in two segments are needed. Look at `ipcs -l` and "
        "`ulimit -v`");
  if (variables.size() >= sizeof control_->variables || ranks.size() >= sizeof control_->ranks) {
    throw std::runtime_error("too many variables or ranks are named");
  }
  guard_.change(*control_, [&] {
    variables.copy(control_->variables, variables.size());
    ranks.copy(control_->ranks, ranks.size());
    control_->keeps_secrets = keeps_secrets;
    control_->token = token_;
    control_->use_tsc = use_tsc_;
  });
}

std::string Collector::address() const {
  return std::to_string(control_.id()) + ":" + std::to_string(token_) + ":" +
         std::to_string(mailbox_.number());
}

void Collector::set_modes(std::string_view modes) {
  followed_ = std::any_of(modes.begin(), modes.end(), [](char mode) { return mode & kEntry; });
  guard_.change(*control_, [&] {
    for (size_t operation = 0; operation < kMaxOperations; operation++) {
      control_->modes[operation].store(operation < modes.size() ? uint8_t(modes[operation]) : 0,
                                       std::memory_order_relaxed);
    }
  });
}

void Collector::set_paused(Pause reason, bool paused) {
  guard_.change(*control_, [&] {
    pauses_ = paused ? pauses_ | reason : pauses_ & ~reason;
    control_->pauses = pauses_;
  });
}

void Collector::start() {
  started_ns_ = boottime_ns();
  anchor();
  std::promise<void> holding;
  thread_ = std::thread([this, &holding] {
    pthread_setname_np(pthread_self(), "collector");
    guard_.change(*control_, [&] {
      control_->is_flight_recorder = capture_.is_limited();
      control_->collector.hold();
    });
    holding.set_value();
    run();
  });
  holding.get_future().wait();
}

void Collector::stop() {
  if (!thread_.joinable()) return;
  stopping_ = true;
  ring_bell(control_->doorbell);
  thread_.join();
  // A wait that is far longer than the whole run can only come from a stray write.
  if (const uint64_t held = control_->held_up_ns; held <= 2 * (boottime_ns() - started_ns_))
    held_up_ns_ = held;
  // A program that uses us as a library lives on, and may never collect this object.
  segments_.clear();
}

uint64_t Collector::flush() {
  uint64_t position = 0;
  between_passes([&] {
    drain_rings(false);
    anchor();
    position = capture_.position();
  });
  return position;
}

// Looking into processes takes time, so the collector's thread does not do it.
std::set<uint32_t> Collector::pids() {
  std::map<uint32_t, uint32_t> seen, holders;
  between_passes([&] {
    drain_rings(false);
    seen = pids_;
    holders = ring_holders();
  });
  std::set<uint32_t> running;
  for (const auto& [process, pid] : seen) {
    if (holders.count(process) || has_attached(pid, control_.id())) running.insert(pid);
  }
  return running;
}

uint64_t Collector::unwritten() {
  uint64_t total = 0;
  between_passes([&] {
    for (const RingReader& ring : rings_) total += ring.unwritten();
  });
  return total;
}

// Has the collector's thread run `errand`, and waits. Only for the thread that calls stop().
void Collector::between_passes(std::function<void()> errand) {
  if (!thread_.joinable()) return errand();
  auto* task = new std::packaged_task<void()>(std::move(errand));
  std::future<void> done = task->get_future();
  errand_ = task;
  ring_bell(control_->doorbell);
  done.get();
}

void Collector::run() {
  uint64_t sleep_ns = kMinSleepNs;
  for (uint32_t bell = control_->doorbell; !stopping_; bell = control_->doorbell) {
    if (boottime_ns() >= (owed_anchors_ ? last_anchor_ns_ + kFollowedAnchorIntervalNs : next_anchor_ns_))
      anchor();
    if (const std::unique_ptr<std::packaged_task<void()>> errand{errand_.exchange(nullptr)}) (*errand)();
    if (capture_.is_limited() && boottime_ns() >= next_sweep_ns_) forget_ended_processes();
    const uint64_t backlog = drain_rings(false);
    bytes_since_anchor_ += backlog;
    if (backlog && (followed_ || bytes_since_anchor_ >= kBytesPerAnchor)) owed_anchors_ = 2;
    sleep_ns = backlog >= kBusyBytes ? kMinSleepNs : std::min(sleep_ns * 2, kMaxSleepNs);
    sleep_until_rung(control_->doorbell, bell, sleep_ns);
  }
  let_dying_processes_end();
  set_modes({});
  for (const auto& [process, pid] : pids_) capture_.append(BlockType::kAlive, {}, {process, pid, 0});
  drain_rings(true);
  capture_.repeat_unfinished();
  anchor();
}

// A signal to the whole group ends the program and its workers in no particular order.
void Collector::let_dying_processes_end() {
  const uint64_t deadline = boottime_ns() + kDyingNs;
  for (;;) {
    drain_rings(false);
    keep_only_survivors();
    if (pids_.empty() || boottime_ns() >= deadline) return;
    sleep_until_rung(control_->doorbell, control_->doorbell, kMinSleepNs);
  }
}

// Keeps the set of pids bounded, since a server may start processes without end.
void Collector::forget_ended_processes() {
  const std::map<uint32_t, uint32_t> holders = ring_holders();
  std::vector<uint32_t> ended;
  for (const auto& [process, pid] : pids_) {
    if (!holders.count(process) && !has_attached(pid, control_.id())) ended.push_back(process);
  }
  drain_rings(false);
  for (const uint32_t process : ended) {
    capture_.forget(process);
    pids_.erase(process);
  }
  next_sweep_ns_ = boottime_ns() + kSweepIntervalNs;
}

void Collector::keep_only_survivors() {
  for (auto process = pids_.begin(); process != pids_.end();) {
    process = has_attached(process->second, control_.id()) ? std::next(process) : pids_.erase(process);
  }
  // For a process that we cannot look into, holding a ring shows that it lives.
  pids_.merge(ring_holders());
}

std::map<uint32_t, uint32_t> Collector::ring_holders() const {
  std::map<uint32_t, uint32_t> holders;
  for (size_t index = 0; index < rings_.size(); index++) {
    const Origin origin = rings_[index].origin();
    if (control_->claimed[index] && origin.process && !rings_[index].producer_ended())
      holders[origin.process] = origin.pid;
  }
  return holders;
}

// Returns the largest backlog that it found.
uint64_t Collector::drain_rings(bool last) {
  uint64_t largest = 0;
  size_t free_rings = 0;
  if (guard_.mend(*control_)) capture_.append(BlockType::kLoss, bytes_of(Loss{LossCause::kScribbled, 1}));
  std::vector<RingReader*> busy;
  for (RingReader& ring : rings_) {
    const uint64_t backlog = ring.look(capture_);
    if (!backlog) continue;
    busy.push_back(&ring);
    pids_[ring.origin().process] = ring.origin().pid;
    largest = std::max(largest, backlog);
  }
  if (capture_.is_limited() && busy.size() > 1) drain_in_time_order(busy);
  std::set<uint32_t> gone;
  for (size_t index = 0; index < rings_.size(); index++) {
    RingReader& ring = rings_[index];
    if (ring.drain(capture_)) control_->heartbeat++;
    if (ring.is_finished() || last) ring.save_frames(capture_);
    if (ring.is_finished()) {
      gone.insert(ring.origin().process);
      ring.reset();
      control_->claimed[index] = 0;
    }
    free_rings += !control_->claimed[index];
  }
  if (!gone.empty()) {
    for (const auto& [process, pid] : ring_holders()) gone.erase(process);
  }
  endings_.drain(control_->endings, gone, capture_);
  report_ringless();
  capture_.end_pass();
  keep_spare_rings(free_rings);
  control_->heartbeat++;
  return largest;
}

// Drains the rings in the order of time, or one thread's old records would overwrite another's new ones. It
// leaves at most a step's worth.
void Collector::drain_in_time_order(const std::vector<RingReader*>& busy) {
  const uint64_t share = std::max(kStepBytes / busy.size(), kMinShareBytes);
  for (uint64_t moved = 1; moved > 0; control_->heartbeat++) {
    uint64_t until = kEndOfTime;
    for (const RingReader* ring : busy) until = std::min(until, ring->ticks_after(share));
    if (until == kEndOfTime) return;
    moved = 0;
    for (RingReader* ring : busy) moved += ring->drain(capture_, until);
  }
}

void Collector::report_ringless() {
  for (size_t shortage = 0; shortage < std::size(reported_drops_); shortage++) {
    const uint64_t dropped = control_->dropped[shortage];
    const RinglessLoss loss{{LossCause::kNoRing, dropped - reported_drops_[shortage]}, shortage};
    if (dropped > reported_drops_[shortage] && capture_.append(BlockType::kLoss, bytes_of(loss)))
      reported_drops_[shortage] = dropped;
  }
}

void Collector::keep_spare_rings(size_t free_rings) {
  if (free_rings >= kSpareRings && segments_.size() >= control_->wanted_segments) return;
  SharedSegment<Segment> segment;
  const Shortage shortage = segments_.size() == kMaxSegments ? Shortage::kRings
                            : segment                        ? Shortage::kNone
                            : segment.id() < 0               ? Shortage::kSystemV
                                                             : Shortage::kAddressSpace;
  if (shortage != Shortage::kNone) control_->wanted_segments = 0;
  guard_.change(*control_, [&] {
    control_->exhausted = shortage;
    if (shortage != Shortage::kNone) return;
    for (Ring& ring : segment->rings) {
      control_->claimed[rings_.size()] = 0;  // in case the program scribbled on it
      rings_.emplace_back(ring);
    }
    control_->segment_ids[segments_.size()] = segment.id();
    segments_.push_back(std::move(segment));
    control_->segments = uint32_t(segments_.size());
  });
}

void Collector::anchor() {
  const Anchor now = take_anchor(use_tsc_);
  capture_.append(BlockType::kAnchor, bytes_of(now));
  last_anchor_ns_ = now.ns;
  bytes_since_anchor_ = 0;
  if (owed_anchors_) owed_anchors_--;
  next_anchor_ns_ =
      now.ns + std::clamp((now.ns - started_ns_) / 16, kMinAnchorIntervalNs, kMaxAnchorIntervalNs);
}

}  // namespace rocprof_ts
