// Launches one kernel inside and outside of roctx ranges. The grid's size tells the launches apart.
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>

#include <thread>

#include "check.h"

namespace ns {
template <class T>
__global__ void scale(T*) {}
}  // namespace ns

void launch(int number) { ns::scale<float><<<number, 1>>>(nullptr); }

int main() {
  launch(1);
  roctxRangePush("A");
  launch(2);
  roctxRangePop();

  roctxRangePush("B");
  roctxRangePush("C");
  launch(3);
  roctxRangePop();
  roctxRangePop();

  roctxRangePush("D");
  roctxRangePush("E");
  roctxRangePop();
  launch(4);
  roctxMark("mark");
  const roctx_range_id_t inner = roctxRangeStart("started");
  launch(5);
  std::thread(launch, 6).join();
  roctxRangePop();
  launch(7);
  roctxRangeStop(inner);

  char* device;
  OK(hipMalloc(&device, 4096));
  roctxRangePush("a \"fill\", by HIP");
  OK(hipMemset(device, 1, 4096));
  roctxRangePop();

  roctxRangePush("never popped");
  launch(8);
  OK(hipDeviceSynchronize());
}
