#include "tracer/roctx/switches.h"

#include <unordered_set>

#include "tracer/core/mutex.h"
#include "tracer/core/session.h"
#include "tracer/discovery/library.h"

namespace rocprof_ts::switches {
namespace {

using session::gate;
using session::rules;
using Counts = session::Gate::Counts;

struct Occurrences {
  std::atomic<uint64_t> count{0};
  Mutex mutex;
  std::unordered_set<uint64_t> started;  // the keys of the chosen ones that are open
};

// The outermost chosen range that this thread has pushed. A forked child does not inherit it.
struct Held {
  bool open;
  int depth;
  uint32_t generation;

  bool any() const { return open && generation == fork_generation; }
};
THREAD_LOCAL Held held;

void count_ranges(int more) {
  gate.change([=](Counts& counts) { counts.ranges += more; });
}

// Counts the range if it has the name.
bool is_chosen(const char* message) {
  if (!rules.range[0] || !message || strcmp(message, rules.range) != 0) return false;
  const uint64_t number = ++per_process<Occurrences>().count;
  std::atomic<uint64_t>& most = session::control->tally.occurrences;
  for (uint64_t seen = most; seen < number && !most.compare_exchange_weak(seen, number);) continue;
  return number >= rules.first && number <= rules.last;
}

// PyTorch's profiler calls these too, so they count only where the user has asked for that.
void from_roctracer(const char* name, void (*act)()) {
  const KeepErrno keep_errno;
  if (session::attach() && rules.obeys_roctracer) act();
  // RTLD_NEXT would miss the library of a Python extension.
  for (Library& library : Library::named("libroctracer64")) {
    if (auto* real = library.pin() ? library.symbol<void()>(name) : nullptr) return real();
  }
}

}  // namespace

void pause() {
  session::control->tally.paused = true;
  gate.change([](Counts& counts) {
    counts.resumes = rules.counts_resumes && counts.resumes ? counts.resumes - 1 : 0;
  });
}

void resume() {
  session::control->tally.resumed = true;
  gate.change([](Counts& counts) { counts.resumes = rules.counts_resumes ? counts.resumes + 1u : 1; });
}

void pushed(const char* message, int depth) {
  if (!is_chosen(message) || held.any()) return;
  held = {true, depth, fork_generation};
  count_ranges(1);
}

void popped(int depth) {
  if (!held.any() || held.depth != depth) return;
  held.open = false;
  count_ranges(-1);
}

void started(uint64_t key, const char* message) {
  if (!is_chosen(message)) return;
  Occurrences& occurrences = per_process<Occurrences>();
  const std::lock_guard lock(occurrences.mutex);
  if (occurrences.started.insert(key).second) count_ranges(1);
}

void stopped(uint64_t key) {
  if (!rules.range[0] || gate.counts().ranges == 0) return;
  Occurrences& occurrences = per_process<Occurrences>();
  const std::lock_guard lock(occurrences.mutex);
  if (occurrences.started.erase(key)) count_ranges(-1);
}

// How a program switches the legacy rocprof.
EXPORT void roctracer_start() { from_roctracer("roctracer_start", resume); }
EXPORT void roctracer_stop() { from_roctracer("roctracer_stop", pause); }

}  // namespace rocprof_ts::switches
