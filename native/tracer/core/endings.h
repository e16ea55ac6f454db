// Notes what one process of the run knows of another's end: that it asked it to stop, and what its wait
// returned. The process cannot note that itself, since the program would see a signal handler of ours.
#pragma once

#include <cstdint>

namespace rocprof_ts::endings {

// Gives the others a place for what they learn of this process.
void enrol(uint32_t process);

}  // namespace rocprof_ts::endings
