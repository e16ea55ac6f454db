#include "stub/witness.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "stub/descriptors.h"

namespace rocprof_ts {
namespace {

// A batch system signals a job's processes one after another.
constexpr timespec kStraggle{0, 20'000'000};

// `pkill rocprof-ts` means the stub alone, so the witness must not answer to that name.
void rename_self(char** arguments) {
  constexpr char kName[] = "witness";
  prctl(PR_SET_NAME, kName);
  const size_t room = strlen(arguments[0]);
  for (char** word = arguments; *word; word++) memset(*word, 0, strlen(*word));
  memcpy(arguments[0], kName, room < sizeof kName ? room : sizeof kName);
}

// Ends when the stub does, and its socket with it.
[[noreturn]] void testify(int socket) {
  for (unsigned char signal; read(socket, &signal, 1) == 1;) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    const bool saw = sigtimedwait(&one, nullptr, &kStraggle) == signal;
    if (write(socket, &saw, 1) != 1) break;
  }
  _exit(0);
}

}  // namespace

void Witness::start(char** arguments) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return;
  pid_ = fork();
  if (pid_ == 0) {
    rename_self(arguments);
    dup2(ends[1], 0);
    close_from(1);
    testify(0);
  }
  close(ends[1]);
  socket_ = ends[0];
}

void Witness::stop() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Witness::saw(int signal) const {
  const auto question = static_cast<unsigned char>(signal);
  bool answer = false;
  return send(socket_, &question, 1, MSG_NOSIGNAL) == 1 && read(socket_, &answer, 1) == 1 && answer;
}

}  // namespace rocprof_ts
