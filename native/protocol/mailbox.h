// How a process that cannot be traced tells the collector so: by a datagram to an abstract Unix socket, which
// other users and other IPC namespaces can reach. Anyone can list such sockets, so a note counts only if it
// has the run's token, which only the run's environment holds.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <charconv>
#include <cstdint>
#include <cstring>

namespace rocprof_ts {

// Why a process or a program cannot be followed. src/model/outcome/strays.ts has the same list.
enum class Obstacle : uint32_t {
  // A process that has loaded ROCm says these of itself.
  kOtherUser,
  kOtherNamespace,
  kNestedRun,
  // These come with a descriptor of the program that is about to start, for the collector to judge.
  kStatic,
  kForeign,
  kPrivileged,
  kIsolated,
  kTracerUnreadable,
};

struct Note {
  uint64_t token;
  Obstacle obstacle;
  char name[252];  // of the process or the program
};

inline sockaddr_un mailbox_address(uint64_t number) {
  sockaddr_un address{AF_UNIX, "\0rocprof-ts-notes-"};
  std::to_chars(strchr(address.sun_path + 1, '\0'), address.sun_path + sizeof address.sun_path, number);
  return address;
}

}  // namespace rocprof_ts
