// scribbler TARGET SEED: makes marks on several threads while it overwrites parts of the tracer's shared
// memory. Prints how many marks it made.
#include <roctracer/roctx.h>

#include <cstddef>
#include <cstring>
#include <fstream>
#include <random>
#include <string>
#include <thread>

#include "../../native/protocol/shared_memory.h"
#include "check.h"

using namespace rocprof_ts;

static std::atomic<uint64_t> marks{0};

static void mark(int count) {
  for (int i = 0; i < count; i++) roctxMarkA("mark");
  marks += count;
}

template <class T>
static T& find_mapped() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    size_t from, to;
    EXPECT(sscanf(line.c_str(), "%zx-%zx", &from, &to) == 2);
    if (line.find("/SYSV") != std::string::npos && to - from == (sizeof(T) + 4095) / 4096 * 4096)
      return *reinterpret_cast<T*>(from);
  }
  EXPECT(!"mapped");
}

int main(int, char** argv) {
  std::mt19937_64 random(atoi(argv[2]));
  mark(1);
  Control& control = find_mapped<Control>();
  Segment& segment = find_mapped<Segment>();
  Ring& own = segment.rings[0];

  // With zeros, ones or noise.
  const auto overwrite = [&](void* at, size_t bytes) {
    const uint64_t style = random() % 4;
    for (size_t i = 0; i < bytes; i++) static_cast<char*>(at)[i] = char(style < 2 ? -style : random());
  };
  const auto overwrite_part = [&](void* at, size_t bytes) {
    const size_t from = random() % bytes;
    overwrite(static_cast<char*>(at) + from, 1 + random() % (bytes - from));
  };
  const std::string target = argv[1];
  for (int round = 0; round < 6; round++) {
    std::thread other(mark, 2000);
    mark(2000);
    if (target == "records") overwrite(own.data, kRingBytes);
    if (target == "head") own.header.head += 8 * (random() % (kRingBytes / 8));
    if (target == "tail") overwrite(&own.header.tail, 8);
    if (target == "headers") {
      for (Ring& ring : segment.rings) overwrite_part(&ring.header, offsetof(RingHeader, calls.frames[1]));
    }
    if (target == "control") overwrite_part(&control, sizeof control);
    if (target == "claims") overwrite(&control.heartbeat, sizeof control - offsetof(Control, heartbeat));
    if (target == "own claim") control.claimed[0] = 0;
    other.join();
    // Now and then the collector gets to see it before the next record.
    if (round % 2) usleep(40'000);
  }
  // More than a ring holds, from an old thread and a new one: both need the collector.
  std::thread(mark, 60'000).join();
  mark(60'000);
  printf("%lu\n", marks.load());
}
