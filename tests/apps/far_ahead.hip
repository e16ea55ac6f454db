// far_ahead launches|graphs THREADS KERNELS: each thread gives its stream that many kernels before it waits,
// one by one or as a graph that it replays. Prints a line of JSON for each thread's share of the tags.
#include <thread>
#include <vector>

#include "launches.h"

constexpr int kReplays = 4;

static void launch_all(hipStream_t stream, unsigned first_tag, unsigned kernels) {
  for (unsigned tag = first_tag; tag < first_tag + kernels; tag++)
    OK(hipLaunchKernel(reinterpret_cast<const void*>(even), dim3(tag), dim3(1), no_arguments, 0, stream));
}

static hipGraphExec_t capture(hipStream_t stream, unsigned first_tag, unsigned kernels) {
  hipGraph_t graph;
  hipGraphExec_t executable;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
  launch_all(stream, first_tag, kernels);
  OK(hipStreamEndCapture(stream, &graph));
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  return executable;
}

int main(int, char** argv) {
  const bool as_graphs = std::string(argv[1]) == "graphs";
  const unsigned thread_count = atoi(argv[2]), kernels = atoi(argv[3]);
  std::vector<hipStream_t> streams;
  std::vector<hipGraphExec_t> graphs;
  for (unsigned index = 0; index < thread_count; index++) {
    streams.push_back(new_stream());
    if (as_graphs) graphs.push_back(capture(streams[index], 1 + index * kernels, kernels));
  }
  std::vector<std::thread> threads;
  for (unsigned index = 0; index < thread_count; index++) {
    threads.emplace_back([&, index] {
      for (int replay = 0; replay < (as_graphs ? kReplays : 1); replay++) {
        if (as_graphs)
          OK(hipGraphLaunch(graphs[index], streams[index]));
        else
          launch_all(streams[index], 1 + index * kernels, kernels);
        OK(hipStreamSynchronize(streams[index]));
      }
      printf("{\"tag\":%u,\"thread\":%d}\n", 1 + index * kernels, thread_id());
    });
  }
  for (std::thread& thread : threads) thread.join();
}
