// The virtual GPU's probe, as a tool that the runtime finds by itself and loads after the tracer.
#include "../virtual-gpu/tests/probe.cpp"

extern "C" const uint32_t HSA_AMD_TOOL_PRIORITY = 3000;
