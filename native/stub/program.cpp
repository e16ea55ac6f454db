#include "stub/program.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "protocol/variables.h"

namespace rocprof_ts {
namespace {

void apply(const std::string& edit) {
  const size_t equals = edit.find('=', 1);
  const std::string name = edit.substr(1, equals - 1);
  std::string value = edit.substr(equals + 1);
  const char* old = getenv(name.c_str());
  if (old && *old && edit[0] != kSet && (edit[0] == kSetIfAbsent || has_item(old, value))) return;
  if (old && *old && edit[0] == kPrepend) value = value + ":" + old;
  if (old && *old && edit[0] == kAppend) value = old + (":" + value);
  setenv(name.c_str(), value.c_str(), 1);
}

}  // namespace

pid_t start_program(char** command, const std::vector<std::string>& edits, const SignalState& signals) {
  int failure[2];  // closed unwritten by a successful exec
  if (pipe2(failure, O_CLOEXEC) != 0) return -errno;
  const pid_t pid = fork();
  int error = pid < 0 ? errno : 0;
  if (pid == 0) {
    // The variable was meant for an outer rocprof-ts, and must not stop this one from tracing.
    unsetenv(kUntracedVariable);
    for (const std::string& edit : edits) apply(edit);
    sigaction(SIGCHLD, &signals.on_child, nullptr);
    sigprocmask(SIG_SETMASK, &signals.blocked, nullptr);
    execvp(command[0], command);
    error = errno;
    _exit(write(failure[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  close(failure[1]);
  if (pid > 0 && read(failure[0], &error, sizeof error) > 0) waitpid(pid, nullptr, 0);
  close(failure[0]);
  return error ? -error : pid;
}

}  // namespace rocprof_ts
