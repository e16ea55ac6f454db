#include "tracer/core/ring_writer.h"

#include <sys/mman.h>
#include <sys/shm.h>

#include <algorithm>

#include "protocol/futex.h"
#include "tracer/core/process.h"

namespace rocprof_ts {
namespace {

using session::control;

// How often a producer reads the collector's position, whose cache line is another core's.
constexpr uint64_t kStrideBytes = 64 << 10;

// How many rings are mapped in advance, for the threads that a process starts after it has become another
// user.
constexpr uint32_t kRingsAhead = 256;

// A forked child inherits the mappings, so this table stays true in it.
std::atomic<Segment*> attached[kMaxSegments];

Segment* segment_at(uint32_t index) {
  Segment* known = attached[index];
  if (known) return known;
  const int id = control->segment_ids[index];
  errno = 0;
  if (!session::is_collectors(id, sizeof(Segment))) return nullptr;
  auto* fresh = static_cast<Segment*>(shmat(id, nullptr, 0));
  if (fresh == MAP_FAILED) return nullptr;
  madvise(fresh, sizeof(Segment), MADV_DONTDUMP);
  if (attached[index].compare_exchange_strong(known, fresh)) return fresh;
  shmdt(fresh);
  return known;
}

bool is_exhausted() { return control->exhausted != Shortage::kNone; }

// A stray write can clear a claim. Two threads in one ring would lose all that they record from then on.
bool has_producer(uint32_t index) {
  const Segment* segment = segment_at(index / kRingsPerSegment);
  if (!segment) return false;
  const RingHeader& header = segment->rings[index % kRingsPerSegment].header;
  return header.thread && (header.producer.held_by(header.thread) || header.producer.broken());
}

bool claim_free(uint32_t& index) {
  const uint32_t rings = std::min(control->segments.load(), kMaxSegments) * kRingsPerSegment;
  for (index = 0; index < rings; index++) {
    if (!control->claimed[index] && !control->claimed[index].exchange(1) && !has_producer(index)) return true;
  }
  return false;
}

// After a bare fork, libc still takes the thread for the parent's. A mutex shows that by its owner.
bool is_known_to_libc(uint32_t thread) {
  pthread_mutex_t probe = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
  pthread_mutex_lock(&probe);
  const auto owner = uint32_t(probe.__data.__owner);
  pthread_mutex_unlock(&probe);
  return owner == thread;
}

void hold(Lifeline& lifeline, uint32_t thread) {
  if (is_known_to_libc(thread))
    lifeline.hold();
  else
    lifeline.hold(thread, forks::page.lifelines);
}

std::string_view cut(std::string_view text) { return text.substr(0, kMaxTextBytes); }

char* put_word(char* at, uint64_t word) { return static_cast<char*>(mempcpy(at, &word, sizeof word)); }

}  // namespace

Ring* RingWriter::claim(uint32_t& index, Shortage& shortage) {
  bool claimed = false;
  session::await_collector([&] { return (claimed = claim_free(index)) || is_exhausted(); });
  if (!claimed) {
    const Shortage said = control->exhausted;
    shortage = said != Shortage::kNone && said < Shortage::kCount ? said : Shortage::kStall;
    return nullptr;
  }
  if (Segment* segment = segment_at(index / kRingsPerSegment))
    return &segment->rings[index % kRingsPerSegment];
  shortage = errno == EACCES   ? Shortage::kPermission
             : errno == ENOMEM ? Shortage::kAddressSpace
                               : Shortage::kNamespace;
  control->claimed[index] = 0;
  return nullptr;
}

void RingWriter::map_ahead() {
  if (session::collector_is_gone()) return;
  const KeepErrno keep_errno;
  // Counted from the rings in use, so that a process may do this again and again.
  const auto in_use = uint32_t(std::count(std::begin(control->claimed), std::end(control->claimed), 1));
  const uint32_t wanted = std::min((in_use + kRingsAhead) / kRingsPerSegment + 1, kMaxSegments);
  session::await_collector([&] {
    if (control->wanted_segments < wanted) control->wanted_segments = wanted;
    return control->segments >= wanted || is_exhausted();
  });
  for (uint32_t index = 0; index < std::min(control->segments.load(), kMaxSegments); index++)
    segment_at(index);
}

void RingWriter::open(Ring& ring) {
  header_ = &ring.header;
  const auto thread = uint32_t(syscall(SYS_gettid));
  // This comes first, or a thread that is killed in here would seem to run on.
  hold(header_->producer, thread);
  data_ = ring.data;
  head_ = limit_ = as_position(ring.header.head);
  writing_ = false;
  header_->process = process::key();
  header_->pid = uint32_t(getpid());
  header_->thread = thread;
}

void RingWriter::abandon() {
  static RingHeader nowhere;
  header_ = &nowhere;
  data_ = nullptr;
  limit_ = 0;
}

bool RingWriter::drop() {
  header_->dropped.fetch_add(1, std::memory_order_relaxed);
  return false;
}

bool RingWriter::wait_until_free(uint64_t position) {
  return session::await_collector([&] {
    header_->head.store(head_, std::memory_order_release);  // in case the program scribbled on it
    return position - header_->tail.load(std::memory_order_acquire) <= kRingBytes;
  });
}

bool RingWriter::make_room(uint32_t bytes) {
  if (!data_) return false;
  const KeepErrno keep_errno;
  const uint64_t before_end = kRingBytes - head_ % kRingBytes;
  const uint64_t gap = before_end < bytes ? before_end : 0;
  if (!wait_until_free(head_ + gap + bytes)) return false;
  if (gap) {
    const RecordHeader padding = RecordHeader::of(RecordType::kPadding, 0, uint32_t(gap));
    memcpy(data_ + head_ % kRingBytes, &padding, sizeof padding);
    head_ += gap;
  }
  const uint64_t tail = header_->tail.load(std::memory_order_acquire);
  limit_ = std::min({head_ + kStrideBytes, tail + kRingBytes, head_ - head_ % kRingBytes + kRingBytes});
  origin_ = uintptr_t(data_) - (head_ - head_ % kRingBytes);
  // Only a burst gets this far ahead of the collector's timer. One call per lap is enough.
  if ((head_ - tail) / kStrideBytes == kRingBytes / kStrideBytes / 2) ring_bell(control->doorbell);
  return true;
}

bool RingWriter::publish_fact(Fact fact, Numbers numbers, Texts texts) {
  uint32_t bytes = uint32_t(sizeof(FactRecord) + 8 * numbers.size());
  for (std::string_view text : texts) bytes += 8 + padded(cut(text).size());
  return publish(bytes, [&](char* at) {
    const FactRecord record{RecordHeader::of(RecordType::kFact, uint16_t(fact), bytes),
                            uint16_t(numbers.size()), uint16_t(texts.size())};
    memset(at, 0, bytes);
    at = static_cast<char*>(mempcpy(at, &record, sizeof record));
    for (uint64_t number : numbers) at = put_word(at, number);
    for (std::string_view text : texts) {
      at = put_word(at, cut(text).size());
      at += padded(text.copy(at, kMaxTextBytes));
    }
  });
}

}  // namespace rocprof_ts
