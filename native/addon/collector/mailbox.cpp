#include "addon/collector/mailbox.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "addon/descendants.h"

namespace rocprof_ts {
namespace {

// The most untraced processes that are kept. One is enough for the verdict, and a server may start them
// without end.
constexpr size_t kMaxStrays = 32;

}  // namespace

Mailbox::Mailbox(uint64_t number, uint64_t token)
    : number_(number), token_(token), socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  const int on = 1;
  setsockopt(socket_, SOL_SOCKET, SO_PASSCRED, &on, sizeof on);
  const sockaddr_un address = mailbox_address(number);
  bind(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address);
  thread_ = std::thread([this] {
    pthread_setname_np(pthread_self(), "mailbox");
    while (receive()) continue;
  });
}

const std::vector<Stray>& Mailbox::close() {
  if (!thread_.joinable()) return strays_;
  shutdown(socket_, SHUT_RD);
  thread_.join();
  ::close(socket_);
  return strays_;
}

// False once the socket is shut down and empty.
bool Mailbox::receive() {
  Note note;
  iovec content{&note, sizeof note};
  // The kernel closes any descriptor after the first, as it finds no room for it.
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(ucred)) + CMSG_LEN(sizeof(int))];
  msghdr message{nullptr, 0, &content, 1, control, sizeof control, 0};
  const ssize_t size = recvmsg(socket_, &message, MSG_CMSG_CLOEXEC);
  if (size < 0) return errno == EINTR;
  ucred sender{};
  int program = -1;
  for (cmsghdr* part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
    if (part->cmsg_type == SCM_CREDENTIALS) memcpy(&sender, CMSG_DATA(part), sizeof sender);
    if (part->cmsg_type == SCM_RIGHTS) memcpy(&program, CMSG_DATA(part), sizeof program);
  }
  if (size == sizeof note && note.token == token_) judge(note, sender.pid, program);
  if (program >= 0) ::close(program);
  // Even an empty datagram has its sender's credentials.
  return size > 0 || message.msg_controllen > 0;
}

void Mailbox::judge(const Note& note, pid_t sender, int program) {
  if (strays_.size() == kMaxStrays || note.obstacle > Obstacle::kTracerUnreadable) return;
  const std::string name(note.name, strnlen(note.name, sizeof note.name));
  if (note.obstacle < Obstacle::kStatic) return strays_.push_back({note.obstacle, sender, name});
  struct stat file;
  if (fstat(program, &file) != 0 || !S_ISREG(file.st_mode)) return;
  if (!judged_.emplace(file.st_dev, file.st_ino, file.st_ctim.tv_sec, file.st_ctim.tv_nsec).second) return;
  // Python's file does not tell what it will import. A static one can import no library.
  const bool is_python = note.obstacle != Obstacle::kStatic && !strncmp(basename(name.c_str()), "python", 6);
  if (is_python || names_rocm(program)) strays_.push_back({note.obstacle, 0, name});
}

}  // namespace rocprof_ts
