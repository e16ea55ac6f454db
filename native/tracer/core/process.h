// The traced process as a whole: who it is, and its forks and exit.
#pragma once

#include <atomic>
#include <cstdint>

#include "protocol/records.h"
#include "tracer/core/guest.h"

namespace rocprof_ts {
class RingWriter;
}

namespace rocprof_ts::process {

// Every traced call of every thread takes the next one, so it has a cache line to itself.
struct alignas(128) CorrelationIds {
  std::atomic<uint64_t> last{0};
};
INTERNAL CorrelationIds correlation_ids;

inline uint64_t next_correlation() {
  return correlation_ids.last.fetch_add(1, std::memory_order_relaxed) + 1;
}

// Starts to follow the exit. Once, when the collector is found.
void follow();

// Gives a forked child an identity of its own.
void begin();

// False also in a child of vfork, which shares our memory and is not us.
bool is_followed();

// Unique among all processes of the run.
uint32_t key();

// Notes that the process is about to go. Safe in a signal handler and after vfork.
void say_goodbye(Leaving how, int status);

// Writes who this process is, unless that is done.
void introduce(RingWriter& ring);

}  // namespace rocprof_ts::process
