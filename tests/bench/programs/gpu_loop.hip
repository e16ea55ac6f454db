// gpu_loop launch|graph|copy COUNT [traced]: does GPU work over and over, and prints what one piece took
// and the peak memory. CPU time is of every thread but the virtual GPU's, and if traced also the CLI's.
#include <hip/hip_runtime.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "../../apps/check.h"
#include "stopwatch.h"

namespace {

// Launches between two synchronisations, and nodes in the graph.
constexpr long kBatch = 500, kNodes = 100;

__global__ void empty() {}

// The CLI is the other child of the stub that started us.
std::vector<Stopwatch> watch_siblings() {
  const std::string parent = std::to_string(getppid());
  std::ifstream children("/proc/" + parent + "/task/" + parent + "/children");
  std::vector<Stopwatch> watches;
  clockid_t clock;
  for (pid_t pid; children >> pid;) {
    if (pid != getpid() && clock_getcpuclockid(pid, &clock) == 0) watches.emplace_back(clock);
  }
  EXPECT(!watches.empty());
  return watches;
}

std::vector<Stopwatch> watch_virtual_gpu() {
  std::vector<Stopwatch> watches;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    // Linux's id for the CPU clock of a thread, as pthread_getcpuclockid makes it.
    if (name == "vgpu") watches.emplace_back(~std::stoi(task.path().filename()) * 8 | 6);
  }
  return watches;
}

template <class Batch>
Times measure(long count, long batch_size, bool traced, Batch batch) {
  batch();
  const auto siblings = traced ? watch_siblings() : std::vector<Stopwatch>();
  const auto virtual_gpu = watch_virtual_gpu();
  const Stopwatch process(CLOCK_PROCESS_CPUTIME_ID);
  for (long done = 0; done < count; done += batch_size) batch();
  Times times = process.per(count);
  for (const Stopwatch& watch : siblings) times.cpu += watch.per(count).cpu;
  for (const Stopwatch& watch : virtual_gpu) times.cpu -= watch.per(count).cpu;
  return times;
}

double peak_mib() {
  std::ifstream status("/proc/self/status");
  double kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kib;
  }
  return kib / 1024;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string workload = argv[1];
  const long count = atol(argv[2]);
  const bool traced = argc > 3;
  hipStream_t stream;
  OK(hipStreamCreate(&stream));
  const auto launch = [&](long launches) {
    while (launches-- > 0) empty<<<1, 1, 0, stream>>>();
  };

  Times times{};
  if (workload == "launch") {
    times = measure(count, kBatch, traced, [&] {
      launch(kBatch);
      OK(hipStreamSynchronize(stream));
    });
  } else if (workload == "graph") {
    hipGraph_t graph;
    hipGraphExec_t executable;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    launch(kNodes);
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    times = measure(count, kBatch, traced, [&] {
      for (long nodes = 0; nodes < kBatch; nodes += kNodes) OK(hipGraphLaunch(executable, stream));
      OK(hipStreamSynchronize(stream));
    });
  } else {
    constexpr size_t kBytes = 64 << 10;  // HIP may copy less with a kernel
    void *host, *device;
    OK(hipHostMalloc(&host, kBytes));
    OK(hipMalloc(&device, kBytes));
    times = measure(count, 1, traced, [&] {
      OK(hipMemcpyAsync(device, host, kBytes, hipMemcpyHostToDevice, stream));
      OK(hipStreamSynchronize(stream));
    });
  }
  printf("{\"cpu\": %.3f, \"wall\": %.3f, \"peakMib\": %.3f}\n", times.cpu, times.wall, peak_mib());
}
