// bare_forks WAY: forks in a way that runs no fork handler, inside a range. Parent and child then each leave
// 1,000 marks, ranges and HIP calls, and print "<pid> <text>".
#include <hip/hip_runtime_api.h>
#include <roctracer/roctx.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <string>
#include <thread>

#include "check.h"

namespace {

long inline_syscall(long number) {
  asm volatile("syscall" : "+a"(number) : "D"(0) : "rcx", "r11", "memory");
  return number;
}

void work(const char* text, int rounds = 1000) {
  for (int round = 0; round < rounds; round++) {
    roctxRangePushA("range");
    roctxMarkA(text);
    hipGetErrorName(hipSuccess);
    roctxRangePop();
  }
  dprintf(1, "%d %s\n", getpid(), text);
}

int child(void* way) {
  // What comes first must notice the fork.
  const std::string& first = *static_cast<std::string*>(way);
  if (first == "thread-first") std::thread(work, "thread", 1000).join();
  if (first == "syscall") hipGetErrorString(hipSuccess);
  if (first != "_Fork") roctxRangePop();
  work("child");
  return int(inline_syscall(SYS_exit_group));
}

}  // namespace

int main(int, char** argv) {
  std::string way = argv[1];
  static char stack[1 << 20];
  work("before", 2);
  roctxRangePushA("range");
  const long pid = way == "_Fork"    ? _Fork()
                   : way == "clone"  ? clone(child, stack + sizeof stack, SIGCHLD, &way)
                   : way == "inline" ? inline_syscall(SYS_fork)
                                     : syscall(SYS_fork);
  if (pid == 0) child(&way);
  work("parent");
  roctxRangePop();
  int status;
  EXPECT(wait(&status) == pid && status == 0);
}
