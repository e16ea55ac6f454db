// Who is at the other end of a Unix socket, which Node cannot ask.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

namespace rocprof_ts {

inline bool peer_is_same_user(int socket) {
  ucred peer;
  socklen_t size = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

}  // namespace rocprof_ts
