// Reads the bytes of a record that nobody has checked.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>

#include "protocol/records.h"

namespace rocprof_ts {

template <class T>
T read(std::string_view record) {
  T value{};
  // A copy of a fixed size becomes a few loads.
  if (record.size() >= sizeof value)
    memcpy(&value, record.data(), sizeof value);
  else
    memcpy(&value, record.data(), record.size());
  return value;
}

inline RecordType type_of(std::string_view record) {
  return RecordType(read<RecordHeader>(record).tag >> 12);
}

// How many bytes at the end of a call's record hold its stack.
inline size_t stack_bytes_of(std::string_view record) {
  return read<RecordHeader>(record).tag & kEndsWithStack ? sizeof(uint64_t) : 0;
}

inline Fact fact_of(std::string_view fact) { return Fact(read<RecordHeader>(fact).detail()); }

// The word at `index` after a fact's header: its numbers come first.
inline uint64_t number_in(std::string_view fact, size_t index) {
  return read<uint64_t>(fact.substr(std::min(sizeof(FactRecord) + 8 * index, fact.size())));
}

// A fact's first text.
inline std::string_view text_in(std::string_view fact) {
  const size_t numbers = read<FactRecord>(fact).numbers;
  return fact.substr(std::min(sizeof(FactRecord) + 8 * (numbers + 1), fact.size()), number_in(fact, numbers));
}

// When the record was written, or 0 for a fact. src/capture/journal/overwritten.ts must agree.
inline uint64_t ticks_of(std::string_view record) {
  switch (type_of(record)) {
    case RecordType::kCall:
    case RecordType::kCallWithoutResult:
    case RecordType::kMarker:
    case RecordType::kMemory:
      static_assert(offsetof(CallRecord, end) == offsetof(Work, end));
      return read<CallRecord>(record).end;
    case RecordType::kRangeStarted:
      return read<CallRecord>(record).start;
    case RecordType::kLaunched:
      return read<LaunchedRecord>(record).enqueued;
    case RecordType::kDispatch:
    case RecordType::kCopy:
      return read<QueuedWork>(record).seen_done;
    default:
      return 0;
  }
}

}  // namespace rocprof_ts
