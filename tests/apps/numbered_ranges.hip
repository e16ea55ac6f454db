// numbered_ranges STEPS FIRST: each step is a range with its serial number, around one kernel. Two more
// ranges have no sibling, and the name of one is twice as wide as it is long.
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>

#include <cstdlib>
#include <string>

__global__ void work() {}

static void launch_in(const std::string& range) {
  roctxRangePushA(range.c_str());
  work<<<1, 1>>>();
  roctxRangePop();
}

int main(int, char** argv) {
  const int steps = atoi(argv[1]), first = atoi(argv[2]);
  launch_in("load fp16");
  launch_in("前向传播");
  for (int step = first; step < first + steps; step++) launch_in("step " + std::to_string(step));
  return hipDeviceSynchronize();
}
