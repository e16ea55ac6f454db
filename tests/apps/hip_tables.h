// AMD's declarations of HIP's dispatch tables, after the headers that they take for granted.
#pragma once

// clang-format off
#include <hip/hip_runtime.h>
#include <hip/hip_deprecated.h>
#include <hip/hip_gl_interop.h>
#include <hip/amd_detail/hip_api_trace.hpp>
// clang-format on
