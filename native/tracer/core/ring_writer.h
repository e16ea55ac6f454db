// The producer's end of a ring.
#pragma once

#include <cstring>
#include <initializer_list>
#include <string_view>

#include "tracer/core/session.h"

namespace rocprof_ts {

using Numbers = std::initializer_list<uint64_t>;
using Texts = std::initializer_list<std::string_view>;

class RingWriter {
 public:
  // Finds a free ring for the calling thread, which may mean waiting for the collector to add some.
  static Ring* claim(uint32_t& index, Shortage& shortage);
  // Maps rings for later, since only the collector's user can.
  static void map_ahead();

  void open(Ring& ring);
  // Leaves the ring to the parent process. Whatever is still written goes nowhere.
  void abandon();

  RingHeader& header() { return *header_; }

  // Has `fill` write a record of `bytes` in place, and publishes it. False if it was dropped.
  // As a rule this takes no lock and makes no system call.
  template <class Fill>
  [[gnu::always_inline]] bool publish(uint32_t bytes, Fill fill) {
    // A signal handler that calls a traced library must not write into the record it interrupted.
    if (UNLIKELY(writing_)) return drop();
    const Raised writing(writing_);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (UNLIKELY(head_ + bytes > limit_) && !make_room(bytes)) return drop();
    write(bytes, fill);
    return true;
  }

  // The same, but it does nothing unless there is room at once. It calls no function, and so costs no
  // registers.
  template <class Fill>
  [[gnu::always_inline]] bool try_publish(uint32_t bytes, Fill fill) {
    if (UNLIKELY(writing_)) return false;
    const Raised writing(writing_);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    if (UNLIKELY(head_ + bytes > limit_)) return false;
    write(bytes, fill);
    return true;
  }

  // `record` begins with its RecordHeader.
  template <class Record>
  bool publish(const Record& record) {
    return publish(sizeof record, [&](char* at) { memcpy(at, &record, sizeof record); });
  }

  bool publish(const DispatchRecord& record) {
    if (UNLIKELY(record.header.words == sizeof record / 8)) return publish<DispatchRecord>(record);
    return publish(kPlainDispatchBytes, [&](char* at) { memcpy(at, &record, kPlainDispatchBytes); });
  }

  bool publish_fact(Fact fact, Numbers numbers, Texts texts = {});
  // Counts a record as lost, and returns false.
  RARE bool drop();

 private:
  template <class Fill>
  [[gnu::always_inline]] void write(uint32_t bytes, Fill fill) {
    const uint64_t end = head_ + bytes;
    char* const at = reinterpret_cast<char*>(origin_ + head_);
    // The collector read these lines last; asking for them early hides the wait.
    __builtin_prefetch(at + 512, 1);
    fill(at);
    header_->head.store(head_ = end, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  RARE bool make_room(uint32_t bytes);
  bool wait_until_free(uint64_t position);

  RingHeader* header_;
  char* data_;
  uint64_t head_;
  uint64_t limit_;    // up to here, records can be written without a look at the collector
  uintptr_t origin_;  // added to a position below `limit_`, it gives the address
  bool writing_;
};

}  // namespace rocprof_ts
