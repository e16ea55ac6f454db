// A program that this process is about to start. Safe after vfork and in a signal handler.
#pragma once

#include <fcntl.h>
#include <sched.h>

#include "tracer/children/environment.h"
#include "tracer/core/process.h"

namespace rocprof_ts {

struct Program {
  enum Lookup { kAsGiven, kOnPath };

  const char* file;  // empty if `folder` is the program itself
  environment::List arguments;
  Lookup lookup = kAsGiven;
  int folder = AT_FDCWD;

  // Tells the collector if the tracer will not get into it. False if the loader would only complain of it.
  bool examine() const;

  // Calls `start` with the variables that it is to get in place of `given`.
  template <class Start>
  auto start_with(environment::List given, Start start) const {
    return environment::is_of_this_run(given) && examine() ? environment::with_restored(given, start)
                                                           : start(given);
  }
};

// Whether these flags of clone or unshare cut a process off from both the shared memory and the mailbox.
constexpr bool isolates(long flags) { return flags & CLONE_NEWIPC && flags & CLONE_NEWNET; }
// Tells the collector, while that is possible, of the programs that this process's arguments name.
void report_isolation();

// Has `exec` put the program in this process's place.
template <class Exec>
auto replace(const Program& program, environment::List given, Exec exec) {
  return program.start_with(given, [&](environment::List variables) {
    process::say_goodbye(Leaving::kExec, 0);
    const auto result = exec(variables);
    process::say_goodbye(Leaving::kExecFailed, 0);
    return result;
  });
}

}  // namespace rocprof_ts
