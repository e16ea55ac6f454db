// Starts the library's program. Node's own children cannot serve: it has no names for real-time signals, and
// tells of a child that one of them killed as if it had exited with 0.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace rocprof_ts {

struct Launch {
  std::vector<std::string> command, environment;
  std::string folder;
  // What the program gets as its descriptors 0, 1, 2 and so on.
  std::vector<int> descriptors;
};

// Returns the pid, or the negative errno. The program has default signals, and is sought on its own PATH.
pid_t spawn(Launch launch);

}  // namespace rocprof_ts
