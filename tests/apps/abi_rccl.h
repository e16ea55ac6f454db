// RCCL's declaration of its dispatch table, for the comparisons of abi.h.
#pragma once

#include <rccl/amd_detail/api_trace.h>

#include "abi.h"
