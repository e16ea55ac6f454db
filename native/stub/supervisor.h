// Stands where the program would: passes signals on to it, and stops and ends as it does.
#pragma once

#include <sys/signalfd.h>

#include <cstdint>
#include <string>
#include <vector>

#include "stub/cleanup_plan.h"
#include "stub/group_signal_probe.h"
#include "stub/program.h"

namespace rocprof_ts {

class Supervisor {
 public:
  Supervisor(int count, char** arguments);
  [[noreturn]] void run();

 private:
  void start_cli();
  void read_channel();
  void obey(const std::vector<std::string>& request);
  void launch(int words, const std::vector<std::string>& edits, bool is_last);
  void tell_cli(const char* event, long number) const;

  void on_signal(const signalfd_siginfo& info);
  void pass_on(const signalfd_siginfo& info) const;
  void on_signal_without_program(int signal);
  void reap();
  [[noreturn]] void finish(int cli_status);

  const int count_;
  char** const arguments_;
  SignalState inherited_;
  GroupSignalProbe group_signal_probe_;
  CleanupPlan cleanup_plan_;
  int signals_, channel_ = -1;
  std::string field_;
  std::vector<std::string> request_;

  pid_t cli_, program_ = 0;
  std::vector<signalfd_siginfo> held_;  // came early, and the program starts with them blocked
  bool asked_to_stop_ = false;
  int asked_to_end_ = 0;     // the signal, if one came: no further pass may start
  int program_status_ = -1;  // as waitpid gives it
  int interruption_ = 0;     // the signal for which we killed the CLI
  uint64_t program_ended_ns_ = 0;
  int launcher_socket_ = -1;  // held until the CLI knows how the program ended
};

}  // namespace rocprof_ts
