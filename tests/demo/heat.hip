// Spreads heat along a rod. The planted fault is that each step allocates and frees a buffer.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

constexpr int kSteps = 200, kCells = 1 << 22, kBlock = 256;

static void check(hipError_t status) {
  if (status == hipSuccess) return;
  fprintf(stderr, "heat: %s\n", hipGetErrorString(status));
  exit(1);
}

__global__ void find_flow(const float* heat, float* flow) {
  int cell = blockIdx.x * blockDim.x + threadIdx.x;
  flow[cell] = heat[(cell + 1) % kCells] - heat[cell];
}

__global__ void apply_flow(float* heat, const float* flow) {
  int cell = blockIdx.x * blockDim.x + threadIdx.x;
  heat[cell] += 0.25f * (flow[cell] - flow[(cell + kCells - 1) % kCells]);
}

int main() {
  float *heat, *flow;
  check(hipMalloc(&heat, kCells * sizeof(float)));
  check(hipMemset(heat, 0, kCells * sizeof(float)));
  for (int step = 0; step < kSteps; step++) {
    check(hipMalloc(&flow, kCells * sizeof(float)));
    find_flow<<<kCells / kBlock, kBlock>>>(heat, flow);
    apply_flow<<<kCells / kBlock, kBlock>>>(heat, flow);
    check(hipFree(flow));
  }
  check(hipDeviceSynchronize());
  check(hipFree(heat));
  printf("heat: %d steps\n", kSteps);
}
