// libomptarget reaches a tool by opening libomp.so and looking up one function. If the loader does not find
// that file it gives up in silence, so the look-up is the only sign that offloading will be reported.
#pragma once

#include "tracer/core/guest.h"

namespace rocprof_ts::ompt {

inline bool offloading_connected = false;

// For every dlsym, so it calls no libc function.
UNSANITIZED inline void notice_look_up(const char* name) {
  for (const char* wanted = "ompt_libomp_connect"; name && *name == *wanted; name++, wanted++) {
    if (!*name) return void(offloading_connected = true);
  }
}

}  // namespace rocprof_ts::ompt
