// stopping SENDER WAITER CHILD SIGNAL: a parent that calls no traced function stops a child that has left a
// mark. stopping serve: leaves a range, says so, and stays.
#include <roctracer/roctx.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <functional>
#include <map>
#include <string>

#include "check.h"

namespace {

int ready[2];
pid_t child;
int stop;

void resend(int number) { signal(number, SIG_DFL), raise(number); }

[[noreturn]] void serve(const std::string& manner) {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  setpgid(0, 0);
  roctxMarkA("served");
  // No handler of the tracer's is to be seen.
  EXPECT(signal(stop, SIG_DFL) == SIG_DFL);
  if (manner == "resends") signal(stop, resend);
  if (manner == "crashes") signal(stop, [](int) { abort(); });
  if (manner == "exits") signal(stop, [](int) { _exit(4); });
  if (manner == "asks-itself") raise(stop);
  EXPECT(write(ready[1], "", 1) == 1);
  for (;;) pause();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2) {
    roctxRangePushA("served"), roctxRangePop();
    dprintf(1, "serving %d\n", getpid());
    for (;;) pause();
  }
  stop = atoi(argv[4]);
  signal(stop, SIG_DFL);
  OK(pipe(ready));
  if ((child = fork()) == 0) serve(argv[3]);
  close(ready[1]);
  char byte;
  const bool is_serving = read(ready[0], &byte, 1) == 1;
  const std::map<std::string, std::function<long()>> senders = {
      {"kill", [] { return kill(child, stop); }},
      {"killpg", [] { return killpg(child, stop); }},
      {"sigqueue", [] { return sigqueue(child, stop, {}); }},
      {"tgkill", [] { return tgkill(child, child, stop); }},
      {"SYS_kill", [] { return syscall(SYS_kill, -child, stop); }},
      {"pidfd",
       [] { return syscall(SYS_pidfd_send_signal, syscall(SYS_pidfd_open, child, 0), stop, nullptr, 0); }},
  };
  if (is_serving) OK(senders.at(argv[1])());
  const std::map<std::string, std::function<void()>> waiters = {
      {"wait", [] { wait(nullptr); }},
      {"wait3", [] { wait3(nullptr, 0, nullptr); }},
      {"waitid",
       [] {
         siginfo_t info;
         waitid(P_PID, id_t(child), &info, WEXITED);
       }},
      {"unseen", [] { syscall(SYS_wait4, child, nullptr, 0, nullptr); }},
  };
  waiters.at(argv[2])();
}
