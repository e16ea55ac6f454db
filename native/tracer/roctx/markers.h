// Recording marks and ranges, by whichever way they reach us.
#pragma once

#include "protocol/records.h"
#include "tracer/core/guest.h"

namespace rocprof_ts {
class Thread;
}

namespace rocprof_ts::markers {

// What a thread is in the middle of.
enum Activity : uint8_t {
  kBusy = 1,        // a marker: one made by a signal handler meanwhile would find our tables half changed
  kForwarding = 2,  // passing on a recorded call, which must not be recorded again further down
};

// One thread-local, whose address a marker has to find only once.
struct ThreadState {
  uint8_t activities;
  // Set by the thread's first push, if no range is a switch.
  bool may_pass_over;
  // Counts every push, recorded or not, so that each pop finds its own range.
  int depth;
  // Set by the thread's first open range, if none is a switch and the counter is the clock.
  Thread* plain_thread;
};
inline THREAD_LOCAL ThreadState state;

inline void set_activities(uint8_t activities) {
  std::atomic_signal_fence(std::memory_order_seq_cst);
  state.activities = activities;
  std::atomic_signal_fence(std::memory_order_seq_cst);
}

// Adds an activity for as long as it lives.
class During {
 public:
  explicit During(Activity activity) { set_activities(before | activity); }
  ~During() { set_activities(before); }

  const uint8_t before = state.activities;
};

void mark(const char* message);

// These two return what roctx does: the depth of the range, from 0, or -1 if there is none to pop.
int push(const char* message);
int pop();

// The same for a range that is no switch, and is either plain or of no interest. False if they have done
// nothing. After true the thread's one activity is kForwarding, which the caller ends.
bool try_push(const char* message);
bool try_pop();

// `key` pairs a start with its stop, which may come on another thread.
void start(uint64_t key, const char* message);
void stop(uint64_t key);

// For the whole process.
void pause();
void resume();

// A roctx function that is shown under its own name.
void call(Operation operation);

}  // namespace rocprof_ts::markers
