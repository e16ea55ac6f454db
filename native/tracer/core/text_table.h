// Gives each string a number, so that records have a fixed size and a repeated message is sent once.
#pragma once

#include <string>
#include <vector>

#include "tracer/core/ring_writer.h"

namespace rocprof_ts {

// One thread's table. It takes no lock, and allocates only for a text that it has not seen.
class TextTable {
 public:
  // The text's id, after publishing the text if it is new. 0 for null, or if that was dropped.
  uint32_t intern(const char* text, RingWriter& ring);

 private:
  struct Entry {
    uint32_t id, hash, offset, size;
  };

  Entry& find(std::string_view text, uint32_t hash);
  uint32_t add(std::string_view text, uint32_t hash, RingWriter& ring);
  void make_room();

  std::vector<Entry> entries_ = std::vector<Entry>(64);  // open addressing; id 0 is a free entry
  std::string bytes_;
  uint32_t count_ = 0;
};

}  // namespace rocprof_ts
