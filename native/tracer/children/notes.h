// The sending side of protocol/mailbox.h. Safe after vfork and in a signal handler.
#pragma once

#include <string_view>

#include "protocol/mailbox.h"

namespace rocprof_ts {

// Tells each of `collectors`, a value of kCollectorVariable or kOuterRunsVariable. `program` is a descriptor.
void send_note(std::string_view collectors, Obstacle obstacle, const char* name, int program = -1);

}  // namespace rocprof_ts
