// The ways by which a call of HIP's would go past us, or reach us with less than it had.
#pragma once

#include "tracer/discovery/library.h"

namespace rocprof_ts::hip {

// For an object that depends on a traced library, before its constructors.
void redirect_imports(const DynamicSection& object);

// For the program's dlsym. Returns the name to look up.
const char* notice_look_up(void* handle, const char* name);

// Whether the thread has entered an _spt function since the last call of this. HIP's callback does not tell.
bool take_per_thread_entry();

}  // namespace rocprof_ts::hip
