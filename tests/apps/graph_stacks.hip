// Builds and launches graphs in the ways that the arguments name. For each launch it prints the line that
// made each node. All kernels have the same grid, and only their shared memory, the tag, tells them apart.
#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <random>
#include <thread>
#include <vector>

#include "launches.h"

__device__ char symbol[64];

struct Made {
  unsigned tag;  // 0 for a copy or fill
  int line;
};
using Account = std::vector<Made>;
thread_local Account made;

const void* const kEven = reinterpret_cast<const void*>(even);
const void* const kOdd = reinterpret_cast<const void*>(odd);

unsigned tag_at(int line) { return made.emplace_back(Made{Shape::next_tag(), line}).tag; }

hipKernelNodeParams* parameters(unsigned tag, const void* kernel = kEven) {
  static thread_local hipKernelNodeParams it;
  it = {dim3(1), nullptr, const_cast<void*>(kernel), dim3(1), no_arguments, tag};
  return &it;
}

#define KERNEL(stream) OK(hipLaunchKernel(kEven, 1, 1, no_arguments, tag_at(__LINE__), stream))
#define MOVE(call) OK((made.push_back({0, __LINE__}), call))
#define ADD(node, graph, after, count) \
  OK(hipGraphAddKernelNode(node, graph, after, count, parameters(tag_at(__LINE__))))
#define REPLAY(instance, account) OK((print(__LINE__, account), hipGraphLaunch(instance, main_stream)))

hipStream_t main_stream;
const char* scenario;

void print(int line, const Account& account) {
  printf("{\"scenario\":\"%s\",\"line\":%d,\"nodes\":[", scenario, line);
  for (const Made& it : account) printf("%s[%u,%d]", &it == &account[0] ? "" : ",", it.tag, it.line);
  puts("]}");
}

template <class Queue>
hipGraph_t capture(Queue queue, hipStream_t stream = main_stream) {
  hipGraph_t graph;
  OK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
  queue(stream);
  OK(hipStreamEndCapture(stream, &graph));
  return graph;
}

hipGraph_t new_graph() {
  hipGraph_t graph;
  OK(hipGraphCreate(&graph, 0));
  return graph;
}

hipGraphExec_t instantiate(hipGraph_t graph) {
  hipGraphExec_t instance;
  OK(hipGraphInstantiate(&instance, graph, nullptr, nullptr, 0));
  return instance;
}

void finish(hipGraphExec_t instance, hipGraph_t graph) {
  OK(hipDeviceSynchronize());
  OK(hipGraphExecDestroy(instance));
  OK(hipGraphDestroy(graph));
  made.clear();
}

void run(hipGraph_t graph) {
  const hipGraphExec_t instance = instantiate(graph);
  REPLAY(instance, made);
  REPLAY(instance, made);
  finish(instance, graph);
}

void first_chain(hipStream_t stream) {
  KERNEL(stream);
  for (int turn = 0; turn < 2; turn++) KERNEL(stream);
}

void second_chain(hipStream_t stream) {
  for (int turn = 0; turn < 2; turn++) KERNEL(stream);
  KERNEL(stream);
}

void follow(hipStream_t later, hipStream_t earlier) {
  hipEvent_t event;
  OK(hipEventCreate(&event));
  OK(hipEventRecord(event, earlier));
  OK(hipStreamWaitEvent(later, event, 0));
}

void forks() {
  const hipStream_t left = new_stream(), right = new_stream();
  run(capture([&](hipStream_t stream) {
    KERNEL(stream);
    follow(left, stream);
    follow(right, stream);
    KERNEL(right);
    KERNEL(stream);
    KERNEL(left);
    KERNEL(right);
    follow(left, right);
    KERNEL(left);
    KERNEL(stream);
    follow(stream, left);
    follow(stream, right);
    KERNEL(stream);
  }));
}

constexpr size_t kLarge = 1 << 20;

template <class Queue>
void with_memory(Queue queue) {
  char *pinned, *device;
  OK(hipHostMalloc(&pinned, kLarge));
  OK(hipMalloc(&device, 4 * kLarge));
  run(capture([&](hipStream_t stream) { queue(stream, pinned, device); }));
}

void transfers() {
  std::vector<char> pageable(kLarge);
  with_memory([&](hipStream_t stream, char* pinned, char* device) {
    MOVE(hipMemcpyAsync(device, pinned, kLarge, hipMemcpyHostToDevice, stream));
    MOVE(hipMemcpyAsync(device, pinned, kLarge, hipMemcpyHostToDevice, stream));
    MOVE(hipMemcpyAsync(device + kLarge, pageable.data(), kLarge, hipMemcpyHostToDevice, stream));
    KERNEL(stream);
    MOVE(hipMemsetAsync(device + 3, 1, 1000, stream));
    MOVE(hipMemcpyAsync(device + kLarge, device, 256, hipMemcpyDeviceToDevice, stream));
    MOVE(hipMemcpyDtoDAsync(device + 2 * kLarge, device, kLarge, stream));
    OK(hipMemcpyAsync(pageable.data() + 64, pageable.data(), 64, hipMemcpyHostToHost, stream));
    OK(hipLaunchHostFunc(stream, [](void*) {}, nullptr));
    KERNEL(stream);
    MOVE(hipMemcpy2DAsync(device + kLarge, 512, device, 256, 100, 4, hipMemcpyDeviceToDevice, stream));
    MOVE(hipMemcpyAsync(pinned, device, kLarge, hipMemcpyDeviceToHost, stream));
    MOVE(hipMemcpyAsync(pageable.data(), device, kLarge, hipMemcpyDeviceToHost, stream));
    KERNEL(stream);
  });
}

// A copy whose ranges the tracer does not know.
void symbols() {
  with_memory([](hipStream_t stream, char*, char* device) {
    MOVE(hipMemcpyToSymbolAsync(HIP_SYMBOL(symbol), device, 64, 0, hipMemcpyDeviceToDevice, stream));
    KERNEL(stream);
    MOVE(hipMemcpyFromSymbolAsync(device, HIP_SYMBOL(symbol), 64, 0, hipMemcpyDeviceToDevice, stream));
  });
}

void fills() {
  with_memory([](hipStream_t stream, char*, char* device) {
    MOVE(hipMemsetAsync(device + 1, 0, 4098, stream));
    MOVE(hipMemsetAsync(device + 16, 1, 64, stream));
    MOVE(hipMemsetAsync(device + 16, 2, 64, stream));
    MOVE(hipMemsetD32Async(device, 3, 1024, stream));
    KERNEL(stream);
    MOVE(hipMemset2DAsync(device, 512, 0, 100, 4, stream));
  });
}

void add_from_line(unsigned line, hipGraphNode_t* node, hipGraph_t graph, const hipGraphNode_t* after,
                   int count) {
  if (line == 0) ADD(node, graph, after, count);
  if (line == 1) ADD(node, graph, after, count);
  if (line == 2) ADD(node, graph, after, count);
  if (line == 3) ADD(node, graph, after, count);
  if (line == 4) ADD(node, graph, after, count);
}

// Of kernels, empty nodes and, if it `nests`, graphs.
hipGraph_t random_graph(std::mt19937& random, size_t size, bool nests) {
  const hipGraph_t graph = new_graph();
  const unsigned chained = random() % 10;
  std::vector<hipGraphNode_t> nodes;
  while (nodes.size() < size) {
    std::vector<hipGraphNode_t> after;
    if (!nodes.empty() && random() % 10 < chained) {
      after = {nodes.back()};
    } else {
      std::sample(nodes.begin(), nodes.end(), std::back_inserter(after), (random() % 8 + 2) / 3, random);
      std::shuffle(after.begin(), after.end(), random);
    }
    hipGraphNode_t* node = &nodes.emplace_back();
    const unsigned kind = nodes.size() == 1 ? 9 : random() % 16;
    if (kind == 0) {
      OK(hipGraphAddEmptyNode(node, graph, after.data(), after.size()));
    } else if (kind < 3 && nests) {
      const hipGraph_t child = random_graph(random, 1 + random() % 8, false);
      OK(hipGraphAddChildGraphNode(node, graph, after.data(), after.size(), child));
      OK(hipGraphDestroy(child));
    } else {
      add_from_line(random() % 5, node, graph, after.data(), after.size());
    }
  }
  return graph;
}

// HIP 7.2 crashes, traced or not, on larger graphs that have children.
void random_graphs(bool nests) {
  for (int seed = 0; seed < 30; seed++) {
    std::mt19937 random(seed);
    run(random_graph(random, 2 + random() % (nests ? 14 : 40), nests));
  }
}

void clones() {
  const hipGraph_t child = capture(first_chain), parent = new_graph();
  hipGraphNode_t nodes[4];
  OK(hipGraphAddChildGraphNode(&nodes[0], parent, nullptr, 0, child));
  OK(hipGraphDestroy(child));
  ADD(&nodes[1], parent, &nodes[0], 1);
  hipGraph_t clone;
  OK(hipGraphClone(&clone, parent));
  OK(hipGraphNodeFindInClone(&nodes[1], nodes[1], clone));
  OK(hipGraphDestroy(parent));
  hipEvent_t event;
  OK(hipEventCreate(&event));
  OK(hipGraphAddEventRecordNode(&nodes[2], clone, &nodes[1], 1, event));
  ADD(&nodes[3], clone, &nodes[2], 1);
  run(clone);
}

// Handles come back, too.
void lifetimes() {
  for (int turn = 0; turn < 4; turn++) {
    const hipGraph_t graph = capture(turn % 2 ? first_chain : second_chain);
    const hipGraphExec_t instances[] = {instantiate(graph), instantiate(graph)};
    OK(hipGraphDestroy(graph));
    for (hipGraphExec_t instance : instances) {
      REPLAY(instance, made);
      OK(hipDeviceSynchronize());
      OK(hipGraphExecDestroy(instance));
    }
    made.clear();
  }
  const hipGraph_t graph = new_graph();
  hipGraphNode_t node;
  ADD(&node, graph, nullptr, 0);
  OK(hipGraphDestroyNode(node));
  made.clear();
  ADD(&node, graph, nullptr, 0);
  run(graph);
}

void updates() {
  const hipGraph_t graph = capture(first_chain);
  const hipGraphExec_t instance = instantiate(graph);
  REPLAY(instance, made);
  OK(hipDeviceSynchronize());
  made.clear();
  hipGraphNode_t failed = nullptr;
  hipGraphExecUpdateResult result;
  OK(hipGraphExecUpdate(instance, capture(second_chain), &failed, &result));
  const Account updated = made;
  REPLAY(instance, updated);
  OK(hipDeviceSynchronize());
  const hipGraph_t shorter = capture([](hipStream_t stream) { KERNEL(stream); });
  EXPECT(hipGraphExecUpdate(instance, shorter, &failed, &result) != hipSuccess);
  EXPECT(hipGetLastError() != hipSuccess);
  REPLAY(instance, updated);
  finish(instance, graph);
}

hipGraph_t three_nodes(hipGraphNode_t* nodes) {
  const hipGraph_t graph = new_graph();
  ADD(&nodes[0], graph, nullptr, 0);
  ADD(&nodes[1], graph, &nodes[0], 1);
  ADD(&nodes[2], graph, &nodes[1], 1);
  return graph;
}

void changes() {
  hipGraphNode_t nodes[3];
  const hipGraph_t graph = three_nodes(nodes);
  const Account added = std::move(made);
  OK(hipGraphKernelNodeSetParams(nodes[0], parameters(tag_at(__LINE__), kOdd)));
  const hipGraphExec_t instance = instantiate(graph);
  OK(hipGraphExecKernelNodeSetParams(instance, nodes[1], parameters(tag_at(added[1].line))));
  OK(hipGraphExecKernelNodeSetParams(instance, nodes[2], parameters(tag_at(__LINE__), kOdd)));
  REPLAY(instance, made);
  finish(instance, graph);
}

void disabled() {
  hipGraphNode_t nodes[3];
  const hipGraph_t graph = three_nodes(nodes);
  const hipGraphExec_t instance = instantiate(graph);
  for (bool enabled : {false, true}) {
    OK(hipGraphNodeSetEnabled(instance, nodes[0], enabled));
    REPLAY(instance, Account(made.begin() + !enabled, made.end()));
    OK(hipDeviceSynchronize());
  }
  finish(instance, graph);
}

void threads() {
  struct {
    std::thread thread;
    hipGraph_t graph;
    Account made;
  } workers[4];
  std::atomic<int> begun{0};
  for (int index = 0; index < 4; index++) {
    workers[index].thread = std::thread([&, index] {
      const auto queue = [&](hipStream_t stream) {
        const bool is_odd = begun++ % 2;
        while (begun < 4) std::this_thread::yield();
        (is_odd ? first_chain : second_chain)(stream);
      };
      workers[index].graph = capture(queue, index % 2 ? hipStreamPerThread : new_stream());
      workers[index].made = made;
    });
    // HIP's own list of captures is not safe from two threads that begin at once.
    while (begun <= index) std::this_thread::yield();
  }
  for (auto& worker : workers) worker.thread.join();
  for (auto& worker : workers) {
    made = worker.made;
    run(worker.graph);
  }
}

void paused() {
  // The older roctx lacks these, so they are the tracer's.
  const auto call = [](const char* name) {
    reinterpret_cast<int (*)(uint64_t)>(dlsym(RTLD_DEFAULT, name))(0);
  };
  call("roctxProfilerPause");
  const hipGraph_t graph = capture(first_chain);
  const hipGraphExec_t instance = instantiate(graph);
  OK(hipGraphLaunch(instance, main_stream));
  call("roctxProfilerResume");
  REPLAY(instance, made);
  finish(instance, graph);
}

void modules() {
  hipModule_t module;
  hipFunction_t kernel;
  OK(hipModuleLoad(&module, getenv("MODULE")));
  OK(hipModuleGetFunction(&kernel, module, "odd"));
  // HIP 6.0 has it only under a C++ name.
  using ByItems =
      int(hipFunction_t, int, int, int, int, int, int, size_t, hipStream_t, void**, long, long, long, int);
  auto* by_items = reinterpret_cast<ByItems*>(dlsym(RTLD_DEFAULT, "hipExtModuleLaunchKernel"));
  void** const none = no_arguments;
  run(capture([&](hipStream_t stream) {
    OK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, tag_at(__LINE__), stream, none, nullptr));
    OK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, tag_at(__LINE__), stream, none, nullptr));
    if (by_items) OK(by_items(kernel, 100, 1, 1, 64, 1, 1, tag_at(__LINE__), stream, none, 0, 0, 0, 0));
    even<<<1, 1, tag_at(__LINE__), stream>>>();
  }));
}

// More packets than a queue holds, on two branches.
void far_ahead() {
  const hipStream_t side = new_stream();
  const auto branches = [&](auto* left, auto* right) {
    return capture([&](hipStream_t stream) {
      KERNEL(stream);
      follow(side, stream);
      for (int turn = 0; turn < 66; turn++) left(stream), right(side);
      follow(stream, side);
      left(stream);
    });
  };
  const hipGraph_t graph = branches(first_chain, second_chain);
  const Account first = std::move(made);
  const hipGraph_t other = branches(second_chain, first_chain);
  const hipGraphExec_t instance = instantiate(graph);
  for (int turn = 0; turn < 9; turn++) {
    REPLAY(instance, first);
    if (turn == 7) OK(hipDeviceSynchronize());
  }
  hipGraphNode_t failed;
  hipGraphExecUpdateResult result;
  OK(hipGraphExecUpdate(instance, other, &failed, &result));
  for (int turn = 0; turn < 2; turn++) REPLAY(instance, made);
  finish(instance, graph);
}

int main(int, char** argv) {
  const std::map<std::string, void (*)()> scenarios = {
      {"chain", [] { run(capture(first_chain)); }},
      {"forks", forks},
      {"transfers", transfers},
      {"symbols", symbols},
      {"fills", fills},
      {"random", [] { random_graphs(false); }},
      {"nested", [] { random_graphs(true); }},
      {"clones", clones},
      {"lifetimes", lifetimes},
      {"updates", updates},
      {"changes", changes},
      {"disabled", disabled},
      {"threads", threads},
      {"paused", paused},
      {"modules", modules},
      {"far-ahead", far_ahead},
  };
  main_stream = new_stream();
  while ((scenario = *++argv)) {
    scenarios.at(scenario)();
    OK(hipGetLastError());
  }
}
