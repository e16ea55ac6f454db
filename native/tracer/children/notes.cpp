#include "tracer/children/notes.h"

#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#include <cerrno>

namespace rocprof_ts {
namespace {

// How long to wait for a stopped collector: as long as a full ring does.
constexpr timeval kPatience{1, 0};

// Uses raw system calls, since libc's wrappers are points at which a thread can be cancelled.
void send(uint64_t mailbox, Note& note, int program) {
  sockaddr_un address = mailbox_address(mailbox);
  iovec content{&note, sizeof note};
  msghdr message{&address, sizeof address, &content, 1, nullptr, 0, 0};
  alignas(cmsghdr) char rights[CMSG_SPACE(sizeof program)] = {};
  if (program >= 0) {
    message.msg_control = rights;
    message.msg_controllen = sizeof rights;
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    *header = {CMSG_LEN(sizeof program), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &program, sizeof program);
  }
  const int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &kPatience, sizeof kPatience);
  while (syscall(SYS_sendmsg, fd, &message, MSG_NOSIGNAL) < 0 && errno == EINTR) continue;
  syscall(SYS_close, fd);
}

}  // namespace

void send_note(std::string_view collectors, Obstacle obstacle, const char* name, int program) {
  Note note{0, obstacle, {}};
  memcpy(note.name, name, strnlen(name, sizeof note.name - 1));
  const char *at = collectors.data(), *const end = at + collectors.size();
  const auto next_number = [&] {
    uint64_t number = 0;
    at = std::from_chars(at, end, number).ptr;
    at += at < end;
    return number;
  };
  while (at < end) {
    next_number();
    note.token = next_number();
    send(next_number(), note, program);
  }
}

}  // namespace rocprof_ts
