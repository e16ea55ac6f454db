// A capture is a FileHeader and then blocks, each with a checksum. It is only ever appended to, so it
// can be read up to its last whole block at any time.
//
// The exception is a capture of limited size. After its kPaging block, the file is pages of one size, each a
// kPage block and then others. Pages of names stay; the oldest page of events is used again. A page's first
// block is rewritten after each addition, so whatever it counts is whole. Once the pages of names are full,
// a fact is repeated in each page of events that uses it.
//
// A *position* orders events: an offset in the file, or else `sequence * page_bytes` and an offset in the
// page.
#pragma once

#include <cstdint>

namespace rocprof_ts {

constexpr uint32_t kJournalVersion = 1;

struct FileHeader {
  char magic[12] = {'r', 'o', 'c', 'p', 'r', 'o', 'f', '-', 't', 's', '\r', '\n'};
  uint32_t version = kJournalVersion;
};
static_assert(sizeof(FileHeader) == 16);

enum class BlockType : uint32_t {
  kLaunch = 0,   // first; deflated JSON from the CLI: the launcher and the operation tables
  kAnchor = 1,   // an Anchor (clock.h)
  kRecords = 2,  // bytes of one thread's ring, unchecked
  kFrames = 3,   // the Frames that a thread still had open when it, or the run, ended
  kLoss = 4,     // a Loss
  kEnd = 5,      // last; deflated JSON from the CLI: how the run ended
  kAlive = 6,    // empty; the process was still running when the run ended
  kPaging = 7,   // a Paging
  kPage = 8,     // a PageHeader; in a snapshot, only to say what was overwritten
  kEnding = 9,   // an Ending, which replaces any earlier one of that process
  // Last in a flight recorder: the kLaunched or kRangeStarted record of what never ended, once more
  kUnfinished = 12,
};

// Whose ring a block came from; zeros in the collector's own blocks.
struct Origin {
  uint32_t process, pid, thread;
};

struct BlockHeader {
  uint32_t magic = 0xb10c'75f7;  // lets a reader find the next block after a damaged one
  uint32_t checksum = 0;         // CRC-32C of the rest of the header and the payload
  BlockType type;
  uint32_t bytes;  // of the payload, which is then padded to whole words
  Origin origin;
  uint32_t reserved = 0;
};
static_assert(sizeof(BlockHeader) == 32);

struct Paging {
  uint64_t max_bytes, first, page_bytes, pages;
};

// What has made way for later events, in all.
struct Overwritten {
  uint64_t position;  // everything before it
  uint64_t ticks;     // of the latest such record. Readers pass over those up to it that other threads left.
  uint64_t facts;     // facts that are lost, though records may use them
};

struct PageHeader {
  uint64_t sequence;  // from 1, in the order in which pages were begun
  uint64_t used;      // bytes, with this block
  uint64_t holds_names;
  uint64_t max_bytes;
  Overwritten overwritten;
};

// What the other processes of the run know of one's end.
struct Ending {
  uint32_t process;
  uint32_t requests;      // a bit for each signal by which another asked it to stop, or killed it
  uint32_t fatal_signal;  // one of those signals, if it was sent while nothing would catch it
  uint32_t reaped;        // 0, or kReaped and the status that its parent's wait gave
  uint64_t gone_ns;       // 0, or when the collector found that its last traced thread had ended
};
constexpr uint32_t kReaped = 1 << 16;

enum class LossCause : uint64_t {
  kRingFull = 0,   // records that a producer dropped while the collector made no progress
  kNoRing = 1,     // records of threads that got no ring
  kScribbled = 2,  // times that a ring's position made no sense
};

struct Loss {
  LossCause cause;
  uint64_t count;
};

// The first release wrote kNoRing without the cause.
struct RinglessLoss : Loss {
  uint64_t shortage;  // a Shortage (shared_memory.h)
};

}  // namespace rocprof_ts
