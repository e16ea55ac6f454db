// What one process of the run knows of another's end: that it asked it to stop, and what its wait returned.
// A handler of ours in the process that ends would be seen by the program, so the others tell instead.
#pragma once

#include <cstdint>

namespace rocprof_ts::endings {

// Gives the others a place for what they learn of this process.
void enrol(uint32_t process);

}  // namespace rocprof_ts::endings
