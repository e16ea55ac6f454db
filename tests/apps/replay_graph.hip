// Replays a graph of 128 nodes 32 times, in fours on two streams in turn, and then a second instance of it
// once. The argument is its form: `chain`, or `branches`, which also has copies.
#include "launches.h"

constexpr int kNodes = 128, kReplays = 32;
constexpr size_t kBytes = 1 << 17;

static hipGraph_t capture_chain() {
  const hipStream_t stream = new_stream();
  hipGraph_t graph;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  for (int node = 0; node < kNodes; node++) launch(stream, "captured");
  OK(hipStreamEndCapture(stream, &graph));
  return graph;
}

// Sixteen diamonds: a node, three branches of two, and a copy that joins them. Sizes tell copies apart.
static hipGraph_t build_branches() {
  void *host, *device;
  OK(hipHostMalloc(&host, 2 * kBytes));
  OK(hipMalloc(&device, 2 * kBytes));
  hipGraph_t graph;
  OK(hipGraphCreate(&graph, 0));
  const auto kernel_after = [&](hipGraphNode_t before) {
    const Shape shape;
    hipKernelNodeParams parameters{};
    parameters.func = const_cast<void*>(shape.kernel);
    parameters.gridDim = shape.grid;
    parameters.blockDim = shape.block;
    parameters.kernelParams = no_arguments;
    hipGraphNode_t node;
    OK(hipGraphAddKernelNode(&node, graph, before ? &before : nullptr, before ? 1 : 0, &parameters));
    return node;
  };
  hipGraphNode_t last = nullptr;
  for (int diamond = 0; diamond < kNodes / 8; diamond++) {
    const hipGraphNode_t fork = kernel_after(last);
    hipGraphNode_t ends[3];
    for (hipGraphNode_t& end : ends) end = kernel_after(kernel_after(fork));
    const bool up = diamond % 2;
    OK(hipGraphAddMemcpyNode1D(&last, graph, ends, 3, up ? device : host, up ? host : device,
                               kBytes + 64 * diamond, up ? hipMemcpyHostToDevice : hipMemcpyDeviceToHost));
  }
  return graph;
}

int main(int, char** argv) {
  const hipStream_t streams[] = {new_stream(), new_stream()};
  const hipGraph_t graph = argv[1] == std::string("chain") ? capture_chain() : build_branches();
  for (int replays : {kReplays, 1}) {
    hipGraphExec_t instance;
    OK(hipGraphInstantiate(&instance, graph, nullptr, nullptr, 0));
    for (int replay = 0; replay < replays; replay++) {
      OK(hipGraphLaunch(instance, streams[replay / 4 % 2]));
      if (replay % 4 == 3) OK(hipDeviceSynchronize());
    }
    OK(hipDeviceSynchronize());
    OK(hipGraphExecDestroy(instance));
  }
}
