// Tells when libraries have come or gone, after which an address may hold other code. A walk cannot ask the
// loader, whose lock another thread may hold while it waits for this one.
#pragma once

#include <atomic>
#include <cstdint>

#include "tracer/core/guest.h"

namespace rocprof_ts::stacks::loader {

// Grows with each change. It is 0 until follow().
INTERNAL std::atomic<uint64_t> generation;

void follow();

// Call as a library starts, and after dlclose. Both are needed: a library can lack the usual start-up code,
// and one opened with RTLD_DEEPBIND calls libc's dlclose directly.
void notice_change();

}  // namespace rocprof_ts::stacks::loader
