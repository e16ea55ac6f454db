// Sleeping on a word that another thread or process can ring. Neither call is a cancellation point.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>

namespace rocprof_ts {

// Returns at once if `bell` has changed since it read `seen`.
inline void sleep_until_rung(const std::atomic<uint32_t>& bell, uint32_t seen, uint64_t timeout_ns) {
  const timespec timeout{time_t(timeout_ns / 1'000'000'000), long(timeout_ns % 1'000'000'000)};
  syscall(SYS_futex, &bell, FUTEX_WAIT, seen, &timeout, nullptr, 0);
}

inline void ring_bell(std::atomic<uint32_t>& bell) {
  bell++;
  syscall(SYS_futex, &bell, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace rocprof_ts
