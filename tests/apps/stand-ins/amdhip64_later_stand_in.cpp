// A stand-in for HIP after 7.2, whose table has SLOTS slots. It implements nothing of HIP.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

namespace {

template <size_t kRoom>
struct Table {
  uint64_t bytes;
  void* slots[kRoom];

  void fill(size_t count) {
    if (bytes) return;
    bytes = 8 + 8 * count;
    std::fill_n(slots, count, reinterpret_cast<void*>(+[] { return 0; }));
  }
};
Table<600> runtime;
Table<9> compiler;

template <class... Arguments>
int call(int slot, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(runtime.slots[slot])(arguments...);
}

}  // namespace

extern "C" {

// By this export the tracer knows HIP 6.1 and later. With the next two it has the tables filled.
void hipDrvGraphAddMemsetNode() {}
void hipApiName() { runtime.fill(atoi(getenv("SLOTS"))); }
void __hipRegisterFatBinary() { compiler.fill(9); }

int hipExecutionCtxStreamCreate(void** stream) { return call(522, stream, nullptr, 0u, 0); }
int hipStreamGetDevResource(void* stream) { return call(531, stream, nullptr, 0); }
int hipKernelSetAttributeForDevice() { return call(547, nullptr, 8, 1024, 0); }

// Two streams are made, and used in the other order.
int run() {
  hipApiName();
  int first, second;
  void* streams[] = {&first, &second};
  for (void*& stream : streams) hipExecutionCtxStreamCreate(&stream);
  return hipStreamGetDevResource(&second) + hipStreamGetDevResource(&first) +
         hipKernelSetAttributeForDevice();
}
}
