// Copies between a GPU and each sort of host memory. Each sort has a stream, made in this order:
// hipHostMalloc, hipHostRegister, pageable, and registered no longer. A fifth copies between the GPUs.
#include "launches.h"

constexpr size_t kBytes = 4 << 20, kOffset = 4096, kRow = 1 << 16, kRows = 8;

int main() {
  char *device, *peer, *allocated;
  OK(hipSetDevice(1));
  OK(hipMalloc(&peer, kBytes));
  OK(hipSetDevice(0));
  OK(hipMalloc(&device, kBytes));
  OK(hipHostMalloc(&allocated, kBytes));
  const auto pageable = [] { return static_cast<char*>(aligned_alloc(4096, kBytes)); };
  char *registered = pageable(), *unregistered = pageable();
  OK(hipHostRegister(registered, kBytes, 0));
  OK(hipHostRegister(unregistered, kBytes, 0));
  OK(hipHostUnregister(unregistered));

  for (char* host : {allocated, registered, pageable(), unregistered}) {
    const hipStream_t stream = new_stream();
    for (size_t bytes : {kBytes - kOffset, kBytes / 32}) {
      OK(hipMemcpyAsync(device, host + kOffset, bytes, hipMemcpyHostToDevice, stream));
      OK(hipStreamSynchronize(stream));  // see "Copies" in docs/testing.md
      OK(hipMemcpyWithStream(host + kOffset, device, bytes, hipMemcpyDeviceToHost, stream));
    }
    OK(hipMemcpy2DAsync(device, 2 * kRow, host, 4 * kRow, kRow, kRows, hipMemcpyHostToDevice, stream));
    OK(hipStreamSynchronize(stream));
  }
  OK(hipDeviceEnablePeerAccess(1, 0));
  // On the source's stream, HIP 7.2 would copy with a kernel.
  OK(hipSetDevice(1));
  OK(hipDeviceEnablePeerAccess(0, 0));
  const hipStream_t stream = new_stream();
  OK(hipMemcpyPeerAsync(peer, 1, device, 0, kBytes, stream));
  OK(hipStreamSynchronize(stream));
}
