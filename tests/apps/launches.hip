// Launches kernels in the way that the first argument names, and prints a line of JSON for each.
#include <set>
#include <thread>
#include <vector>

#include "launches.h"

using std::to_string;

constexpr size_t kBytes = 1 << 20;

template <class Work>
static void on_threads(int count, Work work) {
  std::vector<std::thread> threads;
  for (int index = 0; index < count; index++) threads.emplace_back(work, index);
  for (std::thread& thread : threads) thread.join();
}

// Each thread has eight streams on each GPU. Each stream uploads, launches and downloads.
static void spread(int thread) {
  for (int gpu : {thread % 2, 1 - thread % 2}) {
    OK(hipSetDevice(gpu));
    for (int index = 0; index < 8; index++) {
      void *host, *device;
      OK(hipHostMalloc(&host, kBytes));
      OK(hipMalloc(&device, kBytes));
      const hipStream_t stream = new_stream();
      OK(hipMemcpyAsync(device, host, kBytes, hipMemcpyHostToDevice, stream));
      for (int round = 0; round < 16; round++) launch(stream, to_string(uintptr_t(stream)));
      OK(hipMemcpyAsync(host, device, kBytes, hipMemcpyDeviceToHost, stream));
    }
  }
  for (int gpu : {0, 1}) {
    OK(hipSetDevice(gpu));
    OK(hipDeviceSynchronize());
  }
}

static void crowd(int thread) {
  const hipStream_t stream = new_stream();
  for (int round = 0; round < 25; round++) launch(stream, to_string(thread));
  OK(hipStreamSynchronize(stream));
}

static void cooperate(int thread) {
  OK(hipSetDevice(thread % 2));
  const hipStream_t stream = new_stream();
  for (int round = 0; round < 3; round++) {
    launch(stream, to_string(thread));
    launch_with(to_string(thread), [&](const Shape& shape) {
      return hipLaunchCooperativeKernel(shape.kernel, dim3(shape.tag), dim3(64), nullptr, 0, stream);
    });
  }
  OK(hipStreamSynchronize(stream));
  OK(hipStreamDestroy(stream));
}

static void default_streams(int thread) {
  launch(nullptr, "null");
  launch(hipStreamPerThread, "own " + to_string(thread));
  launch_with("_spt " + to_string(thread), [](const Shape& shape) {
    return hipLaunchKernel_spt(shape.kernel, shape.grid, shape.block, nullptr, 0, nullptr);
  });
  int version;
  OK(hipRuntimeGetVersion(&version));
  if (version >= 60'200'000) launch(reinterpret_cast<hipStream_t>(1), "null");  // hipStreamLegacy
  OK(hipDeviceSynchronize());
}

// Made in every way, and used last to first.
static void eight_streams() {
  hipStream_t streams[8];
  const uint32_t mask = 0xff;
  for (int index = 0; index < 8; index += 4) {
    OK(hipStreamCreate(&streams[index]));
    OK(hipStreamCreateWithFlags(&streams[index + 1], hipStreamNonBlocking));
    OK(hipStreamCreateWithPriority(&streams[index + 2], 0, -1));
    OK(hipExtStreamCreateWithCUMask(&streams[index + 3], 1, &mask));
  }
  void *host, *device;
  OK(hipHostMalloc(&host, kBytes));
  OK(hipMalloc(&device, kBytes));
  for (int index = 7; index >= 0; index--) {
    OK(hipMemcpyAsync(device, host, kBytes - index - 1, hipMemcpyHostToDevice, streams[index]));
    launch(streams[index], to_string(index + 1));
  }
}

static hipLaunchParams on_new_stream(const Shape& shape) {
  return {const_cast<void*>(shape.kernel), shape.grid, shape.block, no_arguments, 0, new_stream()};
}

// Each launch has a new stream, which is none of the call's parameters.
static void indirect_streams() {
  launch_with("", [](const Shape& shape) {
    OK(hipConfigureCall(shape.grid, shape.block, 0, new_stream()));
    return hipLaunchByPtr(shape.kernel);
  });
  launch_with("", [](const Shape& shape) {
    hipLaunchParams launch = on_new_stream(shape);
    return hipExtLaunchMultiKernelMultiDevice(&launch, 1, 0);
  });
#if HIP_VERSION_MAJOR >= 7
  launch_with("", [](const Shape& shape) {
    const hipLaunchConfig_t config{shape.grid, shape.block, 0, new_stream(), nullptr, 0};
    return hipLaunchKernelExC(&config, shape.kernel, no_arguments);
  });
  launch_with("", [](const Shape& shape) {
    hipFunction_t function;
    OK(hipGetFuncBySymbol(&function, shape.kernel));
    const HIP_LAUNCH_CONFIG config{shape.tag, 1, 1, 64, 1, 1, 0, new_stream(), nullptr, 0};
    return hipDrvLaunchKernelEx(&config, function, no_arguments, nullptr);
  });
  static_assert(offsetof(hipFunctionLaunchParams, hStream) == 40, "as in hip-roles.ts");
#endif
}

static void two_devices() {
  const Shape shape;
  hipLaunchParams launches[2];
  for (int gpu : {0, 1}) {
    OK(hipSetDevice(gpu));
    launches[gpu] = on_new_stream(shape);
  }
  OK(hipExtLaunchMultiKernelMultiDevice(launches, 2, 0));
  for (const hipLaunchParams& launch : launches) OK(hipStreamSynchronize(launch.stream));
}

static void reuse_addresses(bool by_reset) {
  // Until the allocator has handed out a few addresses again.
  std::set<hipStream_t> seen;
  for (size_t round = 0; round < 500 && round < seen.size() + 3; round++) {
    const hipStream_t stream = new_stream();
    seen.insert(stream);
    launch(stream, to_string(uintptr_t(stream)));
    OK(hipStreamSynchronize(stream));
    OK(by_reset ? hipDeviceReset() : hipStreamDestroy(stream));
  }
}

int main(int, char** argv) {
  const std::string way = argv[1];
  OK(hipInit(0));
  if (way == "spread") on_threads(4, spread);
  if (way == "crowd") on_threads(atoi(argv[2]), crowd);
  if (way == "cooperate") on_threads(4, cooperate);
  if (way == "eight") eight_streams();
  if (way == "indirect") indirect_streams();
  if (way == "devices") two_devices();
  if (way == "destroy" || way == "reset") reuse_addresses(way == "reset");
  if (way == "defaults") {
    for (int thread = 0; thread < 3; thread++) std::thread(default_streams, thread).join();
  }
  OK(hipDeviceSynchronize());
  // After cooperative launches from several threads, ROCm 7.2 crashes in its exit handlers, traced or not.
  if (way == "cooperate" && HIP_VERSION_MAJOR >= 7) fflush(stdout), _exit(0);
}
