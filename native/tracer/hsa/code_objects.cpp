#include "tracer/hsa/code_objects.h"

namespace rocprof_ts::hsa::code_objects {

void hook() {}

uint32_t kernel_id(uint64_t) { return 0; }

}  // namespace rocprof_ts::hsa::code_objects
