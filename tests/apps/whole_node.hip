// On every GPU: an upload, a kernel, one that needs scratch, a copy to the next GPU and back,
// and a download. GPU n's kernels have n + 1 workgroups, and each copy has a size of its own, which is
// printed.
#include <hip/hip_runtime.h>

#include <cstring>
#include <map>

#include "check.h"
#include "spilling.h"

__global__ void plain() {}

constexpr size_t kBufferBytes = 2 << 20;  // too large for HIP to prefer a kernel
constexpr int kHost = -1;

static char*& memory(int owner) {
  static std::map<int, char*> buffers;
  return buffers[owner];
}

// On a stream of its own, since HIP 7.2 keeps a stream's first copy engine even for a route that it cannot
// serve.
static void copy(int to, int from) {
  static size_t bytes = kBufferBytes;
  bytes -= 256;
  printf("{\"from\":%d,\"to\":%d,\"bytes\":%zu}\n", from, to, bytes);
  hipStream_t stream;
  OK(hipDeviceSynchronize());
  OK(hipStreamCreate(&stream));
  OK(hipMemcpyAsync(memory(to), memory(from), bytes, hipMemcpyDefault, stream));
  OK(hipStreamSynchronize(stream));
  OK(hipStreamDestroy(stream));
}

int main() {
  int count;
  OK(hipGetDeviceCount(&count));
  OK(hipHostMalloc(&memory(kHost), kBufferBytes));
  for (int gpu = 0; gpu < count; gpu++) {
    OK(hipSetDevice(gpu));
    OK(hipMalloc(&memory(gpu), kBufferBytes));
    for (int peer = 0; peer < count; peer++)
      if (peer != gpu) OK(hipDeviceEnablePeerAccess(peer, 0));
  }

  for (int gpu = 0; gpu < count; gpu++) {
    const int next = (gpu + 1) % count;
    OK(hipSetDevice(gpu));
    memset(memory(kHost), gpu + 1, kBufferBytes);
    copy(gpu, kHost);
    plain<<<gpu + 1, 64>>>();
    spilling<<<gpu + 1, 64>>>(nullptr, 1);
    copy(next, gpu);
    OK(hipMemset(memory(gpu), 0, kBufferBytes));
    copy(gpu, next);
    memset(memory(kHost), 0, kBufferBytes);
    copy(kHost, gpu);
    EXPECT(memory(kHost)[kBufferBytes / 2] == gpu + 1);
  }
}
