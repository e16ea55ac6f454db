// What the test programs share.
#pragma once

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#define EXPECT(condition)                                                    \
  do {                                                                       \
    if (!(condition)) {                                                      \
      fprintf(stderr, "%s:%d: %s failed\n", __FILE__, __LINE__, #condition); \
      _exit(99);                                                             \
    }                                                                        \
  } while (0)
// HIP and HSA both return 0 for success.
#define OK(call) EXPECT((call) == 0)

inline uint64_t now_ns() {
  timespec time;
  clock_gettime(CLOCK_BOOTTIME, &time);
  return uint64_t(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

inline int thread_id() { return int(syscall(SYS_gettid)); }
