// copy_ways WHICH [ROUNDS]: copies in many ways, and prints a line of JSON for each copy.
// WHICH is `plain` for the calls whose arguments tell all, `indirect` for the rest, or `within` for a few
// alike.
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>

#include <string>

#include "check.h"

extern "C" {
hipError_t hipMemcpy_spt(void*, const void*, size_t, hipMemcpyKind);
hipError_t hipMemcpyAsync_spt(void*, const void*, size_t, hipMemcpyKind, hipStream_t);
}

__global__ void step() {}
__device__ char variable[20'000];

namespace {

constexpr size_t kRoom = 4 << 20;
// HIP 7.2 uses kernels up to 16 KiB, and HIP moves pageable memory in pieces of 1 MiB.
constexpr size_t kSizes[] = {3, 4096, 16'385, (2 << 20) + 5};

struct Memory {
  char* address;
  bool on_gpu, pageable;
};
Memory pinned, registered, pageable, device, other, peer;
hipStream_t stream;

template <class Copy>
void copy(const char* way, Memory to, Memory from, size_t bytes, Copy perform) {
  const uint64_t start = now_ns();
  OK(perform());
  for (int gpu : {1, 0}) OK(hipSetDevice(gpu) || hipDeviceSynchronize());
  printf(
      R"({"way": "%s", "direction": "%s to %s", "bytes": %zu, "pageable": %d, "start": "%lu", "end": "%lu"})"
      "\n",
      way, from.on_gpu ? "device" : "host", to.on_gpu ? "device" : "host", bytes,
      to.pageable || from.pageable, start, now_ns());
}
#define COPY(to, from, bytes, ...) copy(#__VA_ARGS__, to, from, bytes, [&] { return __VA_ARGS__; })

hipMemcpyKind kind_of(Memory to, Memory from) { return hipMemcpyKind(2 * from.on_gpu + to.on_gpu); }

template <class Visit>
void each_pair(Visit visit) {
  for (Memory host : {pinned, registered, pageable}) visit(device, host), visit(host, device);
  visit(other, device), visit(peer, device), visit(device, peer);
}

void plain() {
  each_pair([](Memory to, Memory from) {
    char *const a = to.address, *const b = from.address;
    const hipMemcpyKind kind = kind_of(to, from);
    for (size_t size : kSizes) {
      COPY(to, from, size, hipMemcpy(a, b, size, kind));
      COPY(to, from, size, hipMemcpyAsync(a + 1, b + 64, size, hipMemcpyDefault, stream));
    }
    COPY(to, from, 100, hipMemcpy(a + 4, b + 4, 100, hipMemcpyDefault));
    COPY(to, from, 200, hipMemcpy_spt(a, b, 200, kind));
    COPY(to, from, 300, hipMemcpyAsync_spt(a, b, 300, hipMemcpyDefault, nullptr));
    COPY(to, from, 400, hipMemcpyWithStream(a, b, 400, kind, stream));
    for (size_t width : {7, 12, 64}) {
      COPY(to, from, width * 5, hipMemcpy2D(a, 256, b, 128, width, 5, kind));
      COPY(to, from, width * 6, hipMemcpy2DAsync(a, 256, b, 128, width, 6, hipMemcpyDefault, stream));
    }
  });
  for (size_t size : {500, 20'000}) {
    for (Memory host : {pinned, pageable}) {
      COPY(device, host, size, hipMemcpyHtoD(device.address, host.address, size));
      COPY(host, device, size, hipMemcpyDtoHAsync(host.address, device.address, size, stream));
      COPY(device, host, size, hipMemcpyToSymbol(HIP_SYMBOL(variable), host.address, size));
      COPY(host, device, size, hipMemcpyFromSymbol(host.address, HIP_SYMBOL(variable), size));
    }
    COPY(device, other, size, hipMemcpyDtoD(device.address, other.address, size));
    COPY(device, other, size,
         hipMemcpyToSymbolAsync(HIP_SYMBOL(variable), other.address, size, 0, hipMemcpyDeviceToDevice,
                                stream));
    COPY(peer, device, size, hipMemcpyPeer(peer.address, 1, device.address, 0, size));
    COPY(device, peer, size, hipMemcpyPeerAsync(device.address, 0, peer.address, 1, size, stream));
  }
  void* symbol;
  OK(hipGetSymbolAddress(&symbol, HIP_SYMBOL(variable)));
  COPY(device, device, 600, hipMemcpy(symbol, device.address, 600, hipMemcpyDefault));
}

void indirect() {
  each_pair([](Memory to, Memory from) {
    hipMemcpy3DParms box{};
    box.srcPtr = {from.address, 128, 128, 8};
    box.dstPtr = {to.address, 256, 256, 8};
    box.extent = {48, 3, 2};
    box.kind = kind_of(to, from);
    COPY(to, from, 48 * 3 * 2, hipMemcpy3D(&box));
    COPY(to, from, 48 * 3 * 2, hipMemcpy3DAsync(&box, stream));
    if (to.address == peer.address || from.address == peer.address) return;
    for (size_t size : {1000, 100'000}) {
      hipGraph_t graph;
      hipGraphNode_t node;
      hipGraphExec_t replay;
      OK(hipGraphCreate(&graph, 0));
      OK(hipGraphAddMemcpyNode1D(&node, graph, nullptr, 0, to.address, from.address, size, box.kind));
      OK(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
      for (int launch = 0; launch < 2; launch++) COPY(to, from, size, hipGraphLaunch(replay, stream));
    }
  });
  void* pooled;
  OK(hipMallocAsync(&pooled, 1 << 20, stream));
  COPY(device, device, 700, hipMemcpyAsync(pooled, device.address, 700, hipMemcpyDefault, stream));
  COPY(pinned, device, 800, hipMemcpyAsync(pinned.address, pooled, 800, hipMemcpyDefault, stream));
}

void within() {
  for (int done = 0; done < 40; done++) {
    COPY(other, device, 1024, hipMemcpy(other.address, device.address, 1024, hipMemcpyDeviceToDevice));
    step<<<1, 1>>>();
  }
  COPY(device, pinned, kRoom, hipMemcpy(device.address, pinned.address, kRoom, hipMemcpyHostToDevice));
}

}  // namespace

int main(int count, char** arguments) {
  // The first call starts the runtime, whose own buffers must not count as the program's.
  OK(hipHostMalloc(&pinned.address, kRoom));
  registered = {static_cast<char*>(aligned_alloc(4096, kRoom)), false, false};
  pageable = {static_cast<char*>(calloc(1, kRoom)), false, true};
  OK(hipHostRegister(registered.address, kRoom, 0));
  for (Memory* memory : {&peer, &device, &other}) {
    OK(hipSetDevice(memory == &peer));
    OK(hipMalloc(&memory->address, kRoom));
    memory->on_gpu = true;
  }
  OK(hipStreamCreate(&stream));
  roctxRangePushA("work");
  step<<<1, 1>>>();
  OK(hipMemset(device.address, 1, 4096));
  OK(hipDeviceSynchronize());
  const std::string which = arguments[1];
  for (int round = 0; round < (count > 2 ? atoi(arguments[2]) : 1); round++)
    which == "plain" ? plain() : which == "indirect" ? indirect() : within();
  roctxRangePop();
}
