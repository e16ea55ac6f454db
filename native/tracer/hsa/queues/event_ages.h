// Keeps ROCr's handler thread from spinning beside intercept queues.
//
// That thread tells the driver the age at which it last saw each event, and sleeps unless one is older now.
// All queues share one event. ROCr 6.4 and 7.2 merge the queues that are neighbours in the thread's list, and
// then forget the ages of the events behind them. If one of those has ever fired, every wait returns at once.
// An idle program has only queues in that list, but an intercept queue adds its doorbell after each. So when
// the thread repeats a wait, we put back the ages that the driver gave it the last time.
#pragma once

#include "tracer/discovery/library.h"

namespace rocprof_ts::hsa::event_ages {

void hook(const Library& runtime);

// Call it before an intercept queue is made.
void follow_handler_thread();

}  // namespace rocprof_ts::hsa::event_ages
