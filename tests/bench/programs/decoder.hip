// decoder STEPS [RECORDS_PER_SECOND]: the host's side of a language model that decodes batches of changing
// size. decoder -LAUNCHES: only launches its kernels. It prints how many of those kernels it launched, and
// how many records its loop makes under --runtime-trace.
#include <hip/hip_runtime.h>

#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "../../apps/check.h"

extern "C" int roctxRangePushA(const char*);
extern "C" int roctxRangePop();

template <int kTile, class Element>
__global__ void tile_kernel(const Element*, Element*, int) {}

namespace {

using Kernel = void (*)(const float*, float*, int);

constexpr int kLayers = 10, kLaunchesPerLayer = 26;
constexpr size_t kDeviceBytes = 32 << 20, kHostBytes = 1 << 20;
constexpr size_t kLeastCopyBytes = 64 << 10;  // HIP may copy less with a kernel

template <int... kTiles>
std::vector<Kernel> kernels_of(std::integer_sequence<int, kTiles...>) {
  return {tile_kernel<kTiles, float>...};
}

const std::vector<Kernel> kernels = kernels_of(std::make_integer_sequence<int, 100>());
std::minstd_rand chance;
hipStream_t compute, transfer;
hipEvent_t loaded;
float *device, *host;
long launches, records;

void called(hipError_t status) {
  OK(status);
  records++;
}

struct Range {
  explicit Range(const std::string& text) { roctxRangePushA(text.c_str()); }
  ~Range() { roctxRangePop(), records++; }
};

// A place in a layer has its own kernel, but for every eighth launch, whose shape picks another.
void launch(int place, int batch) {
  const unsigned choice = chance() % 8 ? place * 37 % kernels.size() : chance() % kernels.size();
  const dim3 grid((batch * (1 + choice % 6) + 7) / 8, 1 + choice % 4);
  float* input = device + chance() % 8192 * 512;
  kernels[choice]<<<grid, 64 * (1 + choice % 4), choice % 3 * 2048, compute>>>(input, input + 256, batch);
  launches++;
  records += 2;
}

void step(long number) {
  const Range whole("step " + std::to_string(number));
  const int batch = 1 + chance() % 1500;
  called(hipMemcpyAsync(device, host, kLeastCopyBytes + 16 * batch, hipMemcpyHostToDevice, transfer));
  called(hipEventRecord(loaded, transfer));
  called(hipStreamWaitEvent(compute, loaded, 0));
  for (int layer = 0; layer < kLayers; layer++) {
    const Range part("decoder.layers." + std::to_string(layer));
    for (int place = 0; place < kLaunchesPerLayer; place++) {
      int current;
      if (place % 5) called(hipGetDevice(&current));
      launch(place, batch);
      called(hipGetLastError());
    }
  }
  called(hipMemcpyAsync(host, device, kLeastCopyBytes + 4 * batch, hipMemcpyDeviceToHost, compute));
  called(hipStreamSynchronize(compute));
  records += 2;  // the copies
  if (number % 10) return;
  void* cache;
  called(hipMalloc(&cache, batch * 4096));
  called(hipFree(cache));
}

}  // namespace

int main(int count, char** words) {
  const long steps = atol(words[1]), rate = count > 2 ? atol(words[2]) : 0;
  OK(hipStreamCreate(&compute));
  OK(hipStreamCreate(&transfer));
  OK(hipEventCreate(&loaded));
  OK(hipMalloc(&device, kDeviceBytes));
  OK(hipHostMalloc(&host, kHostBytes));
  const auto began = std::chrono::steady_clock::now();
  for (long number = 0; number < steps; number++) {
    step(number);
    if (rate) std::this_thread::sleep_until(began + std::chrono::microseconds(records * 1'000'000 / rate));
  }
  for (int batch = 0; launches < -steps;) {
    if (launches % (kLayers * kLaunchesPerLayer) == 0) batch = 1 + chance() % 1500;
    launch(launches % kLaunchesPerLayer, batch);
  }
  OK(hipDeviceSynchronize());
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - began;
  printf("{\"launches\": %ld, \"records\": %ld, \"seconds\": %f}\n", launches, records, seconds.count());
}
