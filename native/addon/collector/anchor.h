// Reading the tick counter and CLOCK_BOOTTIME at the same moment.
#pragma once

#include "protocol/clock.h"

namespace rocprof_ts {

// Whether the kernel keeps time by the time-stamp counter, which it does only if all cores agree on it.
bool tsc_is_reliable();

Anchor take_anchor(bool use_tsc);

// CLOCK_REALTIME less CLOCK_BOOTTIME.
int64_t unix_offset_ns();

}  // namespace rocprof_ts
