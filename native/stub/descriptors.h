// Keeping the program's descriptors out of our helper processes, where they would hold pipes open.
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

namespace rocprof_ts {

inline void close_from(int first) {
  DIR* listing = opendir("/proc/self/fd");
  if (!listing) return;
  while (const dirent* entry = readdir(listing)) {
    const int fd = entry->d_name[0] == '.' ? -1 : atoi(entry->d_name);
    if (fd >= first && fd != dirfd(listing)) close(fd);
  }
  closedir(listing);
}

// Fills closed standard streams, so that nothing of ours lands on one. The program finds them closed still.
inline void hold_standard_streams() {
  for (int fd = 0; fd <= STDERR_FILENO; fd++) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

}  // namespace rocprof_ts
