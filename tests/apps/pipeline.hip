// Sends a buffer through the GPU in chunks, on two streams: copy in, two kernels, copy out.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#ifdef WITH_ROCTX
#include <roctracer/roctx.h>
#else
static void roctxRangePushA(const char*) {}
static void roctxRangePop() {}
#endif

constexpr int kChunks = 8, kStreams = 2, kChunkFloats = 1 << 18, kBlock = 256;
constexpr size_t kChunkBytes = kChunkFloats * sizeof(float);

struct Range {
  explicit Range(const char* name) { roctxRangePushA(name); }
  ~Range() { roctxRangePop(); }
};

static void check(hipError_t status) {
  if (status == hipSuccess) return;
  fprintf(stderr, "pipeline: %s\n", hipGetErrorString(status));
  exit(1);
}

__global__ void scale(float* data, float factor) { data[blockIdx.x * blockDim.x + threadIdx.x] *= factor; }
__global__ void shift(float* data, float offset) { data[blockIdx.x * blockDim.x + threadIdx.x] += offset; }

static void enqueue(float* host, float* device, hipStream_t stream) {
  Range range("enqueue chunk");
  check(hipMemcpyAsync(device, host, kChunkBytes, hipMemcpyHostToDevice, stream));
  scale<<<kChunkFloats / kBlock, kBlock, 0, stream>>>(device, 2);
  shift<<<kChunkFloats / kBlock, kBlock, 0, stream>>>(device, 1);
  check(hipMemcpyAsync(host, device, kChunkBytes, hipMemcpyDeviceToHost, stream));
}

int main() {
  float *host, *device;
  hipStream_t streams[kStreams];
  {
    Range range("set up");
    check(hipHostMalloc(&host, kChunks * kChunkBytes));
    check(hipMalloc(&device, kChunks * kChunkBytes));
    for (hipStream_t& stream : streams) check(hipStreamCreate(&stream));
    std::fill_n(host, kChunks * kChunkFloats, 1.0f);
  }
  {
    Range range("process");
    for (int i = 0; i < kChunks; i++) {
      enqueue(host + i * kChunkFloats, device + i * kChunkFloats, streams[i % kStreams]);
    }
    for (hipStream_t stream : streams) check(hipStreamSynchronize(stream));
  }
  for (hipStream_t stream : streams) check(hipStreamDestroy(stream));
  check(hipFree(device));
  check(hipHostFree(host));
  printf("pipeline: %d chunks on %d streams\n", kChunks, kStreams);
}
