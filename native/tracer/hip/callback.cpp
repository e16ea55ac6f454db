#include "tracer/hip/callback.h"

#include "generated/operations.h"
#include "tracer/api/table.h"
#include "tracer/core/call.h"

namespace rocprof_ts::hip {
namespace {

constexpr uint32_t kApiDomain = 3;
constexpr uint32_t kMaxIds = 1024;
constexpr Operation kUnknown = kOperationCount;

using Phase = void (*)(uint32_t id, void* block);

// The end of the block that HIP passes, after its arguments.
struct Phases {
  uint64_t enter_timestamp;
  uint64_t data;
  Phase enter, exit;
};

struct Copy {
  size_t phases_offset;
  Operation operations[kMaxIds];  // HIP's ids differ between releases
};
Copy copies[kMaxCopies];
std::atomic<int> copy_count{0};

// The calls that this thread is inside. They nest only as deep as HIP calls itself.
constexpr uint32_t kMaxDepth = 8;
struct OpenCalls {
  uint32_t depth;
  std::aligned_storage_t<sizeof(Call), alignof(Call)> calls[kMaxDepth];
};
THREAD_LOCAL OpenCalls open_calls;

void on_exit(uint32_t, void*) {
  auto& call = reinterpret_cast<Call&>(open_calls.calls[--open_calls.depth]);
  call.finish(RecordType::kCallWithoutResult, 0, 0, [](char*) {});
}

template <int kCopy>
int on_call(uint32_t domain, uint32_t id, void* block) {
  constexpr int kTrace = 0, kSkip = -1;
  const Copy& copy = copies[kCopy];
  if (domain != kApiDomain || id >= kMaxIds || !block) return kSkip;
  const Operation operation = copy.operations[id];
  if (!(session::mode(operation) & kRecord)) return kSkip;
  Thread* thread = Thread::current();
  if (!thread || open_calls.depth == kMaxDepth) return kSkip;
  auto* phases = reinterpret_cast<Phases*>(static_cast<char*>(block) + copy.phases_offset);
  phases->enter = nullptr;
  phases->exit = on_exit;
  new (&open_calls.calls[open_calls.depth++]) Call(*thread, operation);
  return kTrace;
}

Operation operation_named(const char* name) {
  for (const Api* api : {&api::hip, &api::hip_compiler}) {
    for (size_t index = 0; name && index < api->slot_count; index++) {
      if (!strcmp(api->slots[index].name, name)) return Operation(api->first_operation + index);
    }
  }
  return kUnknown;
}

}  // namespace

Hooking hook_by_callback(const Library& library) {
  auto* register_callback =
      library.symbol<void(int (*)(uint32_t, uint32_t, void*))>("hipRegisterTracerCallback");
  auto* name_of = library.symbol<const char*(uint32_t)>("hipApiName");
  if (!register_callback || !name_of) return Hooking::kTooOld;
  const int index = copy_count++;
  if (index >= kMaxCopies) return Hooking::kTooManyCopies;

  Copy& copy = copies[index];
  copy.phases_offset = library.symbol("hipGetDevicePropertiesR0600") ? 1520 : 840;
  for (uint32_t id = 0; id < kMaxIds; id++) copy.operations[id] = operation_named(name_of(id));
  register_callback(index ? on_call<1> : on_call<0>);
  return Hooking::kCallback;
}

}  // namespace rocprof_ts::hip
