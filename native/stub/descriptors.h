// Keeping the program's descriptors out of our helper processes, where they would hold pipes open.
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

namespace rocprof_ts {

template <class Visit>
void each_descriptor(Visit visit) {
  DIR* listing = opendir("/proc/self/fd");
  if (!listing) return;
  while (const dirent* entry = readdir(listing)) {
    if (entry->d_name[0] != '.' && atoi(entry->d_name) != dirfd(listing)) visit(atoi(entry->d_name));
  }
  closedir(listing);
}

inline void close_from(int first) {
  each_descriptor([&](int fd) {
    if (fd >= first) close(fd);
  });
}

// Closes the descriptors that we inherited, except stderr. Our own are the ones that close on exec.
inline void release_inherited_descriptors() {
  each_descriptor([](int fd) {
    if (fd != STDERR_FILENO && !(fcntl(fd, F_GETFD) & FD_CLOEXEC)) close(fd);
  });
}

// MPICH's launcher kills every rank, and us, as soon as one's socket closes. So this keeps that socket open,
// and returns it, or -1.
inline int keep_launcher_socket() {
  const char* number = getenv("PMI_FD");
  const int fd = number ? atoi(number) : -1;
  return fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 ? fd : -1;
}

// Fills closed standard streams, so that nothing of ours lands on one. The program finds them closed still.
inline void hold_standard_streams() {
  for (int fd = 0; fd <= STDERR_FILENO; fd++) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

}  // namespace rocprof_ts
