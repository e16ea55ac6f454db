// The running copies that are timed on the program's own signals. No step takes longer for their number.
//
// The copies of a stream end in order, so they wait in a lane, of which only the first is looked at. Each can
// also be found by its signal, so one that does overtake is not lost when that signal is reused.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "tracer/hsa/copies/copy.h"

namespace rocprof_ts::hsa {

class BorrowedCopies {
 public:
  void add(Copy& copy) {
    copy.next_in_bucket = std::exchange(bucket(copy.program_signal), &copy);
    copy.next_in_lane = nullptr;
    const Key key = key_of(copy.records.front());
    const auto lane = std::find_if(lanes_.begin(), lanes_.end(), [&](Lane& it) { return it.key == key; });
    if (lane == lanes_.end())
      lanes_.push_back({key, &copy, &copy});
    else
      lane->last = lane->last->next_in_lane = &copy;
  }

  // The copy that runs on `signal`, or null.
  Copy* find(Handle signal) { return link_to(signal); }

  // The copy no longer has its signal. It leaves its lane when it is the first.
  void unlink(const Copy& copy) { link_to(copy.program_signal) = copy.next_in_bucket; }

  // Takes copies off the front of each lane, for as long as `leaves` says so.
  template <class Leaves>
  void advance(Leaves leaves) {
    for (auto lane = lanes_.begin(); lane != lanes_.end();) {
      while (lane->first && leaves(*lane->first)) lane->first = lane->first->next_in_lane;
      lane = lane->first ? lane + 1 : lanes_.erase(lane);
    }
  }

  template <class Visit>
  void each(Visit visit) {
    for (const Lane& lane : lanes_) {
      for (Copy* copy = lane.first; copy; copy = copy->next_in_lane) visit(*copy);
    }
  }

  void clear() {
    lanes_.clear();
    buckets_ = {};
  }

 private:
  using Key = std::pair<uint64_t, uint64_t>;
  struct Lane {
    Key key;
    Copy *first, *last;
  };

  // A graph's branches run side by side, and so do the null streams of different GPUs.
  static Key key_of(const CopyRecord& it) {
    return {uint64_t{it.cause.stream} << 32 | it.cause.node, uint64_t{it.source_agent} << 32 | it.agent};
  }

  Copy*& bucket(Handle signal) { return buckets_[Signal::number(signal) % buckets_.size()]; }
  Copy*& link_to(Handle signal) {
    Copy** link = &bucket(signal);
    while (*link && (*link)->program_signal != signal) link = &(*link)->next_in_bucket;
    return *link;
  }

  std::vector<Lane> lanes_;
  std::array<Copy*, 4096> buckets_{};
};

}  // namespace rocprof_ts::hsa
