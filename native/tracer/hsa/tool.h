// The start and the end of the HSA runtime, which gives us its table through OnLoad. AMD's builds first offer
// it through the register handshake.
#pragma once

#include <functional>

namespace rocprof_ts::hsa {

// For the handshake. Some of our hooks go below those of the other tools, and some above.
void take_table(void* root, const std::function<void()>& offer_to_other_tools);

}  // namespace rocprof_ts::hsa
