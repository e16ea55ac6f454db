// Decides when the records of finished GPU work are written: on a timer, whenever the program has
// waited for the GPU, and before the runtime or the process ends.
#pragma once

namespace rocprof_ts::hsa::harvester {

// At each start of the runtime, if kernels or copies are traced.
void hook_waits();

// Starts the timer's thread, unless it runs. For when there first is something to harvest.
void start();

// Ends an idle sleep of the timer, which also submits the packets that a full queue holds back.
void hurry();

// Gives running work a moment to end, and harvests it.
void drain();

// The same, and ends the thread. Only for the runtime's end: until then a full queue needs the thread.
void stop();

}  // namespace rocprof_ts::hsa::harvester
