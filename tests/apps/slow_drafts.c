// A file system that stalls for STALL_MS before an output's draft gets its name.
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

int rename(const char* from, const char* to) {
  if (fnmatch("*.rocprof-ts-*.tmp", from, 0) == 0) poll(NULL, 0, atoi(getenv("STALL_MS")));
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
