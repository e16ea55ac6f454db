// Without this, a worker that ends by _exit, as Python's do, could not be told from one that was killed.
#include <dlfcn.h>

#include "tracer/core/guest.h"
#include "tracer/core/process.h"

namespace rocprof_ts {

// Filled in by leaving.S, and ended by a null name.
struct WayToLeave {
  const char* name;
  uint64_t replaces;  // an exec, as opposed to an exit
  void* real;
};
extern "C" WayToLeave ways_to_leave[];

namespace {

void* real_function(WayToLeave& way) { return way.real ? way.real : way.real = dlsym(RTLD_NEXT, way.name); }

// Ahead of need: these are called from signal handlers and after vfork, where dlsym is not safe.
[[gnu::constructor]] void find_real_functions() {
  for (WayToLeave* way = ways_to_leave; way->name; way++) real_function(*way);
}

}  // namespace

extern "C" void* before_leaving(int first_argument, WayToLeave& way) {
  process::say_goodbye(way.replaces ? Leaving::kExec : Leaving::kExit, way.replaces ? 0 : first_argument);
  return real_function(way);
}

}  // namespace rocprof_ts
