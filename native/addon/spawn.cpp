#include "addon/spawn.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace rocprof_ts {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// In the child. Returns only if it fails.
void become(Launch& launch, char** command, char** environment) {
  const int count = int(launch.descriptors.size());
  // All first move out of the way, since one may have the number that another is to get.
  for (int& fd : launch.descriptors)
    if ((fd = fcntl(fd, F_DUPFD_CLOEXEC, count)) < 0) return;
  for (int fd = 0; fd < count; fd++) {
    dup2(launch.descriptors[size_t(fd)], fd);
    // Node makes its pipes non-blocking, which few programs expect of their standard streams.
    if (fd <= STDERR_FILENO) fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_NONBLOCK);
  }
  if (chdir(launch.folder.c_str()) != 0) return;
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  environ = environment;
  execvp(command[0], command);
}

}  // namespace

pid_t spawn(Launch launch) {
  std::vector<char*> command = pointers_to(launch.command), environment = pointers_to(launch.environment);
  // It carries the errno of a failure. A successful exec closes it.
  int report[2];
  if (pipe2(report, O_CLOEXEC) != 0) return -errno;

  // Node's handlers must not run in the child.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = fork();
  if (pid == 0) {
    become(launch, command.data(), environment.data());
    [[maybe_unused]] const ssize_t written = write(report[1], &errno, sizeof errno);
    _exit(127);
  }
  int error = pid < 0 ? errno : 0;
  close(report[1]);
  if (read(report[0], &error, sizeof error) > 0) waitpid(pid, nullptr, 0);
  close(report[0]);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error ? -error : pid;
}

}  // namespace rocprof_ts
