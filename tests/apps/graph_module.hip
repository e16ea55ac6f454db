// Built for the GPU alone, for graph_stacks.hip and graph_stacks.py to load.
#include <hip/hip_runtime.h>

extern "C" __global__ void odd() {}
