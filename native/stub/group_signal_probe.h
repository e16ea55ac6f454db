// A signal sent to our process group has reached the program already, and one sent to the stub alone has
// not, but to the stub the two look the same. An idle process in the group gets only the first sort.
#pragma once

#include <sys/types.h>

namespace rocprof_ts {

class GroupSignalProbe {
 public:
  // Signals must be blocked already. `arguments` are the stub's own.
  void start(char** arguments);
  void stop();

  // Whether the probe got `signal` too. Asking uses it up.
  bool saw(int signal) const;

  // Drops `signal` here and in the probe, if we have it pending.
  void forget_pending(int signal) const;

 private:
  bool ask(int signal) const;

  pid_t pid_ = -1;
  int socket_ = -1;
};

}  // namespace rocprof_ts
