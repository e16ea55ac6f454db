// Gives each string a number, so that records have a fixed size and a repeated message is sent once.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "tracer/core/guest.h"

namespace rocprof_ts {

class Thread;

// One thread's table. It takes no lock, and allocates only for a text that it has not seen.
class TextTable {
 public:
  // The text's id, after publishing the text if it is new. 0 for null, or if that was dropped.
  uint32_t intern(const char* text, Thread& thread);

  // The text's id if its address held the same text the last time, and else 0.
  uint32_t recall(const char* text) {
    if (UNLIKELY(!text)) return 0;
    const Recent& known = recent(text);
    return LIKELY(strcmp(text, bytes_.data() + known.offset) == 0) ? known.id : 0;
  }

 private:
  struct Entry {
    uint32_t id, hash, offset, size;
  };

  struct Recent {
    uint32_t id, offset;
  };

  Recent& recent(const char* text) { return recent_[uint32_t(uintptr_t(text)) * 0x9e37'79b9 >> 24]; }
  uint32_t look_up(std::string_view text, Thread& thread);
  Entry& find(std::string_view text, uint32_t hash);
  uint32_t add(std::string_view text, uint32_t hash, Thread& thread);
  void start_over(Thread& thread);
  void grow();

  std::vector<Entry> entries_ = std::vector<Entry>(64);  // open addressing; id 0 is a free entry
  std::string bytes_;                                    // each text ends in NUL
  Recent recent_[256] = {};  // by the address that a text last had, which spares most of them the hashing
  size_t count_ = 0, sent_bytes_ = 0;
  std::vector<uint32_t> unretired_;  // what a flight recorder still holds for this table
};

}  // namespace rocprof_ts
