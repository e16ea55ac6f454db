// AMD's declarations of HSA's tables.
#pragma once

// Without it, the header includes its neighbours by their paths in AMD's source tree.
#define AMD_INTERNAL_BUILD
#include <hsa/hsa_api_trace.h>
