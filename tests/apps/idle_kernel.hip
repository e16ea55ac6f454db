// The code object that hsa_program.h loads.
#include <hip/hip_runtime.h>

extern "C" __global__ void idle() {}
