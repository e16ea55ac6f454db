// How far a journal may grow. src/record/disk-share.ts chooses the numbers.
#pragma once

#include <sys/statvfs.h>

#include <cstdint>

namespace rocprof_ts {

struct DiskLimit {
  uint64_t max_bytes = UINT64_MAX;
  // Past `sure_bytes`, the journal also leaves this much of the disk free, whoever took the rest.
  uint64_t sure_bytes = UINT64_MAX, least_free_bytes = 0;

  bool lets_grow(int fd, uint64_t size, uint64_t bytes) {
    if (size + bytes > max_bytes) return false;
    if (size + bytes <= sure_bytes) return true;
    struct statvfs disk;
    if (fstatvfs(fd, &disk) != 0) return true;
    const uint64_t free_bytes = uint64_t{disk.f_bavail} * disk.f_frsize;
    if (free_bytes < least_free_bytes + bytes) return false;
    // Asking is slow on a network file system, so one answer is trusted for a small part of the free space.
    sure_bytes = size + (free_bytes - least_free_bytes) / 256;
    return true;
  }
};

}  // namespace rocprof_ts
