// Exercises the HIP runtime and checks everything that does not need a kernel to really run.
#include <hip/hip_runtime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define EXPECT(condition)                                            \
  do {                                                               \
    if (!(condition)) {                                              \
      fprintf(stderr, "line %d: %s failed\n", __LINE__, #condition); \
      exit(1);                                                       \
    }                                                                \
  } while (0)
#define HIP(call) EXPECT((call) == hipSuccess)

using Bytes = std::vector<unsigned char>;

__global__ void scale(float* data, float factor) { data[blockIdx.x * blockDim.x + threadIdx.x] *= factor; }

template <int N>
__global__ void spill(float* data) {
  volatile float local[N];
  for (int i = 0; i < N; i++) local[i] = data[i];
  data[threadIdx.x] = local[int(data[0]) % N];
}

static Bytes pattern(size_t size) {
  Bytes bytes(size);
  for (size_t i = 0; i < size; i++) bytes[i] = i % 251;
  return bytes;
}

static void copies(size_t size) {
  Bytes in = pattern(size), out(size);
  char *a, *b;
  HIP(hipMalloc(&a, size));
  HIP(hipMalloc(&b, size));
  HIP(hipMemcpy(a, in.data(), size, hipMemcpyHostToDevice));
  HIP(hipMemcpy(b, a, size, hipMemcpyDeviceToDevice));
  HIP(hipMemcpy(out.data(), b, size, hipMemcpyDeviceToHost));
  EXPECT(in == out);

  HIP(hipMemset(b + 1, 0x5a, size - 2));
  HIP(hipMemcpy(out.data(), b, size, hipMemcpyDeviceToHost));
  std::fill(in.begin() + 1, in.end() - 1, 0x5a);
  EXPECT(in == out);
  HIP(hipFree(a));
  HIP(hipFree(b));
}

static void pitched_copies(size_t width, size_t height) {
  Bytes in = pattern(width * height), out(in.size());
  void *a, *b;
  size_t pitch;
  HIP(hipMallocPitch(&a, &pitch, width, height));
  HIP(hipMallocPitch(&b, &pitch, width, height));
  HIP(hipMemcpy2D(a, pitch, in.data(), width, width, height, hipMemcpyHostToDevice));
  HIP(hipDeviceSynchronize());  // unpins `in`, which may begin on the same page as `out`; see the README
  HIP(hipMemcpy2D(b, pitch, a, pitch, width, height, hipMemcpyDeviceToDevice));
  HIP(hipMemset2D(b, pitch, 7, width, 2));
  HIP(hipMemcpy2D(out.data(), width, b, pitch, width, height, hipMemcpyDeviceToHost));
  std::fill_n(in.begin(), width * 2, 7);
  EXPECT(in == out);
  HIP(hipFree(a));
  HIP(hipFree(b));
}

static void streams_and_events(float* data) {
  const size_t size = 1 << 20;
  hipStream_t first, second;
  hipEvent_t start, stop;
  void* pinned;
  HIP(hipHostMalloc(&pinned, size));
  HIP(hipStreamCreate(&first));
  HIP(hipStreamCreate(&second));
  HIP(hipEventCreate(&start));
  HIP(hipEventCreate(&stop));

  HIP(hipEventRecord(start, first));
  HIP(hipMemcpyAsync(data, pinned, size, hipMemcpyHostToDevice, first));
  for (int i = 0; i < 10; i++) scale<<<64, 256, 0, first>>>(data, 2);
  HIP(hipEventRecord(stop, first));
  HIP(hipStreamWaitEvent(second, stop, 0));
  scale<<<dim3(4, 2), dim3(8, 4, 2), 128, second>>>(data, 3);
  HIP(hipMemcpyAsync(pinned, data, size, hipMemcpyDeviceToHost, second));
  bool called = false;
  auto callback = [](hipStream_t, hipError_t, void* flag) { *static_cast<bool*>(flag) = true; };
  HIP(hipStreamAddCallback(second, callback, &called, 0));
  HIP(hipStreamSynchronize(second));
  EXPECT(called);

  float ms;
  HIP(hipEventElapsedTime(&ms, start, stop));
  EXPECT(ms > 0 && ms < 10000);
  HIP(hipEventDestroy(start));
  HIP(hipEventDestroy(stop));
  HIP(hipStreamDestroy(first));
  HIP(hipStreamDestroy(second));
  HIP(hipHostFree(pinned));
}

static void graph(float* data) {
  hipStream_t stream;
  hipGraph_t graph;
  hipGraphExec_t exec;
  HIP(hipStreamCreate(&stream));
  HIP(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  HIP(hipMemsetAsync(data, 0x11, 4096, stream));
  for (int i = 0; i < 3; i++) scale<<<2, 64, 0, stream>>>(data + 4096, 2);
  HIP(hipStreamEndCapture(stream, &graph));
  HIP(hipGraphInstantiate(&exec, graph, nullptr, nullptr, 0));
  for (int i = 0; i < 2; i++) HIP(hipGraphLaunch(exec, stream));
  HIP(hipStreamSynchronize(stream));
  unsigned word;
  HIP(hipMemcpy(&word, data, sizeof word, hipMemcpyDeviceToHost));
  EXPECT(word == 0x11111111);
  HIP(hipGraphExecDestroy(exec));
  HIP(hipGraphDestroy(graph));
  HIP(hipStreamDestroy(stream));
}

// The queue keeps a small scratch allocation; a large one is taken back after each dispatch.
static void scratch(float* data) {
  spill<16><<<1, 64>>>(data);
  for (int i = 0; i < 2; i++) spill<1024><<<1, 64>>>(data);
  HIP(hipGetLastError());
  HIP(hipDeviceSynchronize());
}

static void peer_copy() {
  Bytes in = pattern(1 << 20), out(in.size());
  void* buffers[2];
  for (int device : {0, 1}) {
    HIP(hipSetDevice(device));
    HIP(hipDeviceEnablePeerAccess(1 - device, 0));
    HIP(hipMalloc(&buffers[device], in.size()));
  }
  HIP(hipMemcpy(buffers[0], in.data(), in.size(), hipMemcpyHostToDevice));
  HIP(hipMemcpyPeer(buffers[1], 1, buffers[0], 0, in.size()));
  HIP(hipMemcpy(out.data(), buffers[1], in.size(), hipMemcpyDeviceToHost));
  EXPECT(in == out);
  for (void* buffer : buffers) HIP(hipFree(buffer));
}

int main() {
  int count;
  HIP(hipGetDeviceCount(&count));
  for (int device = 0; device < count; device++) {
    HIP(hipSetDevice(device));
    for (size_t size : {67, 4096, 100003, 40 << 20}) copies(size);
    pitched_copies(100, 30);
    pitched_copies(33, 5);
    float* data;
    HIP(hipMalloc(&data, 1 << 20));
    streams_and_events(data);
    graph(data);
    scratch(data);
    HIP(hipFree(data));
  }
  if (count > 1) peer_copy();
  printf("hip_smoke: ok on %d device(s)\n", count);
}
