// A stand-in for a HIP whose table is shorter or longer than any that can be installed: SLOTS sets its
// length. It fills each table at the first call through it and offers it to the real librocprofiler-register.
// It implements nothing of HIP. `run` makes a few calls, and prints what became of the table.
#include <hsa/hsa.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "../hip_tables.h"
#include "../register.h"

namespace {

constexpr size_t kRoom = 700, kEmptySlot = 430;
hipError_t unsupported() { return hipErrorNotSupported; }

union {
  HipDispatchTable named;
  struct {
    size_t size;
    hipError_t (*slots[kRoom])();
  };
} runtime;

HipDispatchTable& runtime_table() {
  [[maybe_unused]] static const bool offered = [] {
    runtime.size = 8 + 8 * atoi(getenv("SLOTS"));
    std::fill_n(runtime.slots, kRoom, unsupported);
    runtime.slots[kEmptySlot] = nullptr;
    runtime.named.hipGetDeviceCount_fn = [](int* count) {
      *count = 3;
      return runtime.named.hipPeekAtLastError_fn() == unsupported() ? hipSuccess : hipErrorUnknown;
    };
    runtime.named.hipInit_fn = [](unsigned) { return hsa_init() ? hipErrorNoDevice : hipSuccess; };
    return printf("handshake %d\n", offer("hip", &runtime));
  }();
  return runtime.named;
}

HipCompilerDispatchTable& compiler_table() {
  static HipCompilerDispatchTable table;
  [[maybe_unused]] static const bool offered = [] {
    table.size = sizeof table;
    std::fill_n(reinterpret_cast<hipError_t (**)()>(&table.size + 1), sizeof table / 8 - 1, unsupported);
    offer("hip_compiler", &table);
    return true;
  }();
  return table;
}

}  // namespace

// By this export the tracer knows HIP 6.1 and later.
extern "C" hipError_t export_of_6_1() asm("hipDrvGraphAddMemsetNode");
hipError_t export_of_6_1() { return unsupported(); }

hipError_t hipGetDeviceCount(int* count) { return runtime_table().hipGetDeviceCount_fn(count); }

extern "C" int run() {
  puts("started");
  errno = EDOM;
  (void)compiler_table().__hipPushCallConfiguration_fn({}, {}, 0, nullptr);
  printf("errno %d\n", errno);
  if (runtime_table().hipInit_fn(0) != hipSuccess) return 1;
  int count = 0;
  const hipError_t result = runtime_table().hipGetDeviceCount_fn(&count);
  printf("result %d, count %d\n", result, count);
  printf("the empty slot is %s\n", runtime.slots[kEmptySlot] ? "filled" : "empty");
  size_t end = kRoom;
  while (end > 0 && runtime.slots[end - 1] == unsupported) end--;
  fprintf(stderr, "changed up to slot %zu\n", end);
  return 0;
}
