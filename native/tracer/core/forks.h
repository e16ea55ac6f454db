// Noticing that this process is a forked child. Only fork() runs handlers: _Fork, clone and the system call
// do not. So the kernel wipes one page in every child, and that page holds the gate, which each call reads
// anyway.
#pragma once

#include <linux/futex.h>

#include <atomic>
#include <cstdint>

#include "tracer/core/guest.h"

namespace rocprof_ts {

// This process records only while both counts are above 0. roctx/switches.h moves them.
struct GateCounts {
  uint64_t open : 8;     // 0 or 1. It follows from the rest, so that a call has one thing to test.
  uint64_t ranges : 24;  // the chosen ones that are open; stays 1 if none is chosen
  uint64_t resumes : 32;
};

}  // namespace rocprof_ts

namespace rocprof_ts::forks {

struct alignas(4096) WipedPage {
  std::atomic<GateCounts> gate;
  // 1 once neither the process nor the thread that forked has any of the parent's state. Until then the gate
  // is shut, which brings every call to notice().
  uint8_t settled;
  std::atomic<uint8_t> renewal;
  robust_list_head lifelines;  // of the thread that forked, if libc was not told
};
INTERNAL WipedPage page;

// Once, when the collector is found.
void follow();

// Call before using state that may be the parent's. It is written so as to cost its caller no register.
[[gnu::always_inline]] inline void notice() {
  if (UNLIKELY(!page.settled))
    asm volatile("lea -128(%%rsp), %%rsp; call settle_keeping_registers; lea 128(%%rsp), %%rsp" ::
                     : "cc", "memory");
}

}  // namespace rocprof_ts::forks
