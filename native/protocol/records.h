// What rings hold, and with them captures. Little-endian; every record is a whole number of 8-byte
// words and begins with its size. None wraps around the end of a ring: padding fills the gap.
//
// Stored captures must stay readable: add record types, facts and trailing fields, and change
// nothing else without a new kCaptureVersion. src/capture/layout.ts holds the reader's offsets.
#pragma once

#include <cstdint>

namespace rocprof_ts {

// The row of a function in the tables under schemas/api. A capture carries its own copy of them.
using Operation = uint16_t;

enum class RecordType : uint16_t {
  kPadding = 0,
  kFact = 1,
  kCall = 2,
  kCallWithoutResult = 3,  // seen on a path that does not show what the call returned
  kMarker = 4,
  kRangeStarted = 5,  // a start/stop range is on no thread's stack; this shows one that never stops
};

struct RecordHeader {
  uint16_t words;
  uint16_t tag;  // the type in the top 4 bits, and below it the operation or the fact

  static constexpr RecordHeader of(RecordType type, uint16_t detail, uint32_t bytes) {
    return {uint16_t(bytes / 8), uint16_t(uint16_t(type) << 12 | detail)};
  }
};

constexpr uint32_t padded(uint64_t bytes) { return uint32_t((bytes + 7) & ~uint64_t{7}); }

// A call, mark or range, written when it ends. Times are ticks (clock.h).
//
// Arguments follow if they are kept, each padded to whole words: the return value if it is wider than
// 32 bits, then the parameters in order. A string is followed by a word with its text id, and a
// pointer to a scalar result by a word with that result, which counts only if the call returned 0.
struct CallRecord {
  RecordHeader header;
  uint32_t value;  // the return value's low 32 bits, or a marker's text id
  uint64_t start, end;
  uint32_t correlation_low, ancestor_low;
  uint16_t correlation_high, ancestor_high;
  uint32_t place;  // a call's stream, or the thread that began a marker
};
static_assert(sizeof(CallRecord) == 40);

// Rare records share one shape: numbers (a word each), then texts (a word of length, then padded bytes).
enum class Fact : uint16_t {
  kProcess = 0,  // start (ticks), parent, group, session, siblings; host, cwd, argv, environment
  kText = 1,     // id, length before any cut; the text. Id 0 stands for a null or lost string.
  kLibrary = 2,  // Hooking, whether calls may have come before it; name, path
  kExit = 3,     // time (ticks), status
};

struct FactRecord {
  RecordHeader header;
  uint16_t numbers, texts;
};
static_assert(sizeof(FactRecord) == 8);

// Longer texts are cut. A fact of four texts still fits the size field.
constexpr uint32_t kMaxTextBytes = 120 << 10;

enum class Hooking : uint8_t {
  kHandshake = 0,
  kScan = 1,
  kCallback = 2,
  kTooOld = 3,
  kNoTable = 4,
  kTooManyCopies = 5,
};

}  // namespace rocprof_ts
