// The roctxName* calls. A name is always passed to the CLI; the call is recorded only if markers are.
#pragma once

namespace rocprof_ts::naming {

void thread(const char* name);
void agent(const char* name, const void* agent);
void device(const char* name, int device);
void stream(const char* name, const void* stream);

}  // namespace rocprof_ts::naming
