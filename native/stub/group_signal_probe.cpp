#include "stub/group_signal_probe.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "stub/descriptors.h"

namespace rocprof_ts {
namespace {

// How long to wait for a signal to reach the probe too, since a batch system signals processes one after
// another.
constexpr timespec kStraggle{0, 20'000'000};

// `pkill rocprof-ts` means the stub alone, so the probe must not answer to that name.
void rename_self(char** arguments) {
  constexpr char kName[] = "signal-probe";
  prctl(PR_SET_NAME, kName);
  const size_t room = strlen(arguments[0]);
  for (char** word = arguments; *word; word++) memset(*word, 0, strlen(*word));
  memcpy(arguments[0], kName, room < sizeof kName ? room : sizeof kName);
}

bool take(int signal, const timespec& patience) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, signal);
  int taken;
  do taken = sigtimedwait(&one, nullptr, &patience);
  while (taken < 0 && errno == EINTR);  // stopped and continued
  return taken == signal;
}

// Ends when the stub does, and its socket with it.
[[noreturn]] void answer_questions(int socket) {
  for (unsigned char signal; read(socket, &signal, 1) == 1;) {
    const bool saw = take(signal, kStraggle);
    if (write(socket, &saw, 1) != 1) break;
  }
  _exit(0);
}

}  // namespace

void GroupSignalProbe::start(char** arguments) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
  pid_ = fork();
  if (pid_ == 0) {
    rename_self(arguments);
    dup2(ends[1], 0);
    close_from(1);
    answer_questions(0);
  }
  close(ends[1]);
  socket_ = ends[0];
}

void GroupSignalProbe::stop() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
  close(socket_);
  pid_ = socket_ = -1;
}

bool GroupSignalProbe::saw(int signal) const {
  if (!ask(signal)) return false;
  // Two signals that came close together may have merged for the probe and not for us. Real-time signals
  // never merge.
  if (signal < SIGRTMIN) forget_pending(signal);
  return true;
}

void GroupSignalProbe::forget_pending(int signal) const {
  while (take(signal, {})) ask(signal);
}

bool GroupSignalProbe::ask(int signal) const {
  const auto question = static_cast<unsigned char>(signal);
  bool answer = false;
  return send(socket_, &question, 1, MSG_NOSIGNAL) == 1 && read(socket_, &answer, 1) == 1 && answer;
}

}  // namespace rocprof_ts
