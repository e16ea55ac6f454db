// Launches that can be told apart in a trace, and the program's own account of them.
#pragma once

#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>

#include <atomic>
#include <string>

#include "check.h"

extern "C" __global__ void even() {}
extern "C" __global__ void odd() {}

inline void* no_arguments[1];  // HIP 5.7 refuses null in a graph

// A launch's tag is its number of workgroups along x.
struct Shape {
  unsigned tag = next_tag();
  const void* kernel = reinterpret_cast<const void*>(tag % 2 ? odd : even);
  dim3 grid{tag, 1 + tag % 2, 1 + tag % 3}, block{1 + tag % 5, 1 + tag % 7, 1 + tag % 4};

  static unsigned next_tag() {
    static std::atomic<unsigned> last{0};
    return ++last;
  }
};

// Has `submit` make one launch, in a range named after its tag. `stream` is the program's word for it.
template <class Submit>
void launch_with(const std::string& stream, Submit submit) {
  const Shape shape;
  int gpu;
  OK(hipGetDevice(&gpu));
  roctxRangePushA(std::to_string(shape.tag).c_str());
  OK(submit(shape));
  roctxRangePop();
  printf("{\"tag\":%u,\"thread\":%d,\"gpu\":%d,\"stream\":\"%s\"}\n", shape.tag, thread_id(), gpu,
         stream.c_str());
}

inline void launch(hipStream_t stream, const std::string& name) {
  launch_with(name, [&](const Shape& shape) {
    return hipLaunchKernel(shape.kernel, shape.grid, shape.block, no_arguments, 0, stream);
  });
}

inline hipStream_t new_stream() {
  hipStream_t stream;
  OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}
