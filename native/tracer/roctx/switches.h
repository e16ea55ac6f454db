// The switches that a program works itself: pause and resume, and the range of --capture-range. Each holds
// for the whole process.
#pragma once

#include <cstdint>

namespace rocprof_ts::switches {

void pause();
void resume();

// Call these before the range is recorded, so that it is inside its own window. `depth` is roctx's.
void pushed(const char* message, int depth);
void popped(int depth);
void started(uint64_t key, const char* message);
void stopped(uint64_t key);

}  // namespace rocprof_ts::switches
