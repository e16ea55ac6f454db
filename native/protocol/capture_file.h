// A capture is a FileHeader and then blocks, each with a checksum. It is only ever appended to, so it
// can be read up to its last whole block at any time.
#pragma once

#include <cstdint>

namespace rocprof_ts {

constexpr uint32_t kCaptureVersion = 1;

struct FileHeader {
  char magic[12] = {'r', 'o', 'c', 'p', 'r', 'o', 'f', '-', 't', 's', '\r', '\n'};
  uint32_t version = kCaptureVersion;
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

enum class LossCause : uint64_t {
  kRingFull = 0,   // records that a producer dropped while the collector made no progress
  kNoRing = 1,     // records of threads that got no ring
  kScribbled = 2,  // times that a ring's position made no sense
};

struct Loss {
  LossCause cause;
  uint64_t count;
};

}  // namespace rocprof_ts
