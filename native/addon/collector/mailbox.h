// The receiving side of protocol/mailbox.h.
#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "protocol/mailbox.h"

namespace rocprof_ts {

// A process or a program that may have used the GPU, and was not traced.
struct Stray {
  Obstacle obstacle;
  pid_t pid;  // 0 for a program
  std::string name;
};

class Mailbox {
 public:
  Mailbox(uint64_t number, uint64_t token);
  ~Mailbox() { close(); }

  uint64_t number() const { return number_; }
  // Reads the last notes, and takes no more.
  const std::vector<Stray>& close();

 private:
  bool receive();
  void judge(const Note& note, pid_t sender, int program);

  const uint64_t number_, token_;
  const int socket_;
  std::set<std::tuple<dev_t, ino_t, time_t, long>> judged_;
  std::vector<Stray> strays_;
  std::thread thread_;
};

}  // namespace rocprof_ts
