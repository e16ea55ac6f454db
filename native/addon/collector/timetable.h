// Opens and closes a run's collection periods, on a thread of its own: Node's timers wait for its event loop.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <thread>
#include <vector>

namespace rocprof_ts {

struct Period {
  uint64_t delay_ns, duration_ns;
  uint64_t repeats;  // 0 is for ever
};

// When one delay and its window really happened, in CLOCK_BOOTTIME.
struct Cycle {
  uint64_t began, opening, opened, closing, closed;
};

class Timetable {
 public:
  // The time counts from now. A first window without a delay is open on return.
  Timetable(std::vector<Period> periods, std::function<void(bool paused)> set_paused);
  ~Timetable() { stop(); }

  // Returns at once, with the first kMaxCycles of those that opened.
  const std::vector<Cycle>& stop();

 private:
  static constexpr size_t kMaxCycles = 10'000;

  void run(uint64_t start_ns);
  bool wait(uint64_t length_ns);
  void set_paused(bool paused);

  const std::vector<Period> periods_;
  const std::function<void(bool)> apply_;
  bool paused_ = false;
  uint64_t due_ns_;
  std::vector<Cycle> cycles_;
  std::atomic<uint32_t> stopping_{0};
  std::thread thread_;
};

}  // namespace rocprof_ts
