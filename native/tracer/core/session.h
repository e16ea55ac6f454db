// The process's link to the collector.
#pragma once

#include <functional>

#include "protocol/clock.h"
#include "protocol/records.h"
#include "protocol/shared_memory.h"
#include "tracer/core/guest.h"

namespace rocprof_ts::session {

// All zeros, so that nothing is traced, until attach() has found the collector's.
extern Control* control;

// Call when a traced library turns up, and not before. False if there is no collector to trace for.
bool attach();

// Waits for `ready`, but gives up after a second in which the collector makes no progress, and
// from then on at once until it does again.
bool await_collector(const std::function<bool()>& ready);

bool collector_is_gone();

inline uint8_t mode(Operation operation) { return control->modes[operation].load(std::memory_order_relaxed); }

inline uint64_t ticks() { return UNLIKELY(!control->use_tsc) ? boottime_ns() : __builtin_ia32_rdtsc(); }

}  // namespace rocprof_ts::session
