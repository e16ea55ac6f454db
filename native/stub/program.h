// Starting the traced program with the state that the stub was given.
#pragma once

#include <signal.h>

#include <string>
#include <vector>

namespace rocprof_ts {

// What the stub has to change in itself, and gives back to the program.
struct SignalState {
  sigset_t blocked;
  struct sigaction on_child;
};

// An edit is a letter and NAME=value: `=` sets the variable, and `<` and `>` put the value first or last
// in its colon-separated list. Returns the pid, or minus the errno of a failure.
pid_t start_program(char** command, const std::vector<std::string>& edits, const SignalState& signals);

}  // namespace rocprof_ts
