// RCCL, rocDecode and rocJPEG, which have one dispatch table each.
#pragma once

#include "tracer/discovery/discovery.h"

namespace rocprof_ts::libraries {

void hook_rccl(Library& library, Moment moment);
void hook_rocdecode(Library& library, Moment moment);
void hook_rocjpeg(Library& library, Moment moment);

void take_tables(const char* name, DispatchTable** tables, uint64_t count, Library& library);

}  // namespace rocprof_ts::libraries
