// For each pair of arguments, loads a code object, runs the named kernel and unloads it.
#include <hip/hip_runtime.h>

#include "check.h"

int main(int argc, char** argv) {
  for (int at = 1; at < argc; at += 2) {
    hipModule_t module;
    hipFunction_t kernel;
    OK(hipModuleLoad(&module, argv[at]));
    OK(hipModuleGetFunction(&kernel, module, argv[at + 1]));
    OK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    OK(hipDeviceSynchronize());
    OK(hipModuleUnload(module));
  }
}
