// AMD's declaration of the data that HIP passes to a tracer callback.
#pragma once

// clang-format off
#include <cstring>
#include <hip/hip_runtime_api.h>
#include <hip/amd_detail/hip_prof_str.h>
// clang-format on
