// The distinct stacks of a process. Each is sent once, before any thread learns its id.
#pragma once

#include <map>
#include <vector>

#include "tracer/core/mutex.h"
#include "tracer/core/ring_writer.h"

namespace rocprof_ts::stacks {

// A stack's frames, outermost first.
using Words = std::vector<uint64_t>;

class StackTable {
 public:
  // 0 if the stack is new and its fact was dropped. A full table gives new stacks the id of a lone cut.
  uint32_t number(Words words, RingWriter& ring);

  // Empty for an id that this process has not given.
  Words words_of(uint32_t id);

 private:
  Mutex mutex_;
  std::map<Words, uint32_t> ids_;
  std::vector<const Words*> stacks_;  // by id, from 1
  size_t bytes_ = 0;
};

}  // namespace rocprof_ts::stacks
