#include "tracer/hip/managed.h"

#include "tracer/api/wrapper.h"
#include "tracer/hsa/allocations.h"

namespace rocprof_ts::hip {
namespace {

// A hook lies beneath its function's wrapper, so that the call is still open when it writes a record.
template <int kCopy, Operation kFunction>
struct Beneath {
  static inline void* original;

  template <class... Parameters>
  static uint32_t call(Parameters... arguments) {
    return reinterpret_cast<uint32_t (*)(Parameters...)>(original)(arguments...);
  }

  static uint32_t allocate(void** address, size_t bytes, uint64_t flags) {
    const uint64_t start = session::ticks();
    const uint32_t status = call(address, bytes, flags);
    if (status == 0 && bytes > 0) hsa::allocations::add_managed(*address, bytes, start);
    return status;
  }

  template <class... Stream>
  static uint32_t release(void* address, Stream... stream) {
    return hsa::allocations::free_managed(address, [&] { return call(address, stream...); });
  }

  template <class Hook>
  static void put(Hook* hook) {
    replace_slot(originals[kCopy][kFunction], reinterpret_cast<void*>(hook), original);
  }
};

template <int kCopy, Operation kFunction, class... Stream>
void follow_free() {
  Beneath<kCopy, kFunction>::put(Beneath<kCopy, kFunction>::template release<Stream...>);
}

template <int kCopy>
void follow(const DispatchTable& table) {
  if (api::hip.patched[kCopy] != &table) return;
  Beneath<kCopy, op::hipMallocManaged>::put(Beneath<kCopy, op::hipMallocManaged>::allocate);
  // HIP lets any of these free any memory.
  follow_free<kCopy, op::hipFree>();
  follow_free<kCopy, op::hipFreeHost>();
  follow_free<kCopy, op::hipHostFree>();
  follow_free<kCopy, op::hipFreeAsync, void*>();
}

}  // namespace

void follow_managed_memory(const DispatchTable& table) {
  static_assert(kMaxCopies == 2);
  follow<0>(table);
  follow<1>(table);
}

}  // namespace rocprof_ts::hip
