// The scratch memory that the runtime gives to queues and takes back. ROCr tells tools of it from 6.1 on.
#pragma once

namespace rocprof_ts::hsa::scratch {

// At each start of the runtime, if scratch is traced.
void hook();

}  // namespace rocprof_ts::hsa::scratch
