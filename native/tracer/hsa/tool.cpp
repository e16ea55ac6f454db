// ROCr loads every library that exports these as a tool, inside the first hsa_init.
#include "tracer/core/guest.h"
#include "tracer/discovery/discovery.h"

namespace rocprof_ts {

// After roctracer's 50 and 1050, so that our wrappers are the outer ones.
EXPORT const uint32_t HSA_AMD_TOOL_PRIORITY = 2000;

EXPORT bool OnLoad(void*, uint64_t, uint64_t, const char* const*) {
  discover(Moment::kRuntimeStart);
  return true;
}

EXPORT void OnUnload() {}

}  // namespace rocprof_ts
