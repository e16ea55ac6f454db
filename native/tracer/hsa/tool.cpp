#include "tracer/hsa/tool.h"

#include <cstdlib>

#include "tracer/core/mutex.h"
#include "tracer/core/thread.h"
#include "tracer/discovery/discovery.h"
#include "tracer/discovery/initialization.h"
#include "tracer/hsa/agents.h"
#include "tracer/hsa/allocations.h"
#include "tracer/hsa/code_objects.h"
#include "tracer/hsa/copies/copies.h"
#include "tracer/hsa/harvester.h"
#include "tracer/hsa/queues/event_ages.h"
#include "tracer/hsa/queues/producers.h"
#include "tracer/hsa/queues/profiling.h"
#include "tracer/hsa/queues/queues.h"
#include "tracer/hsa/runtime.h"
#include "tracer/hsa/scratch.h"

namespace rocprof_ts::hsa {
namespace {

constexpr char kName[] = "HSA";

// Only the first copy of the runtime is traced. This is its address, while it runs.
std::atomic<uintptr_t> traced_runtime{0};
// The program's calls of hsa_init that no hsa_shut_down has answered.
std::atomic<int> openings{0};
// The table that this thread's handshake has offered. OnLoad follows with the same.
THREAD_LOCAL const void* offered = nullptr;

bool wanted(Operation operation) { return session::mode(operation) & kHook; }

bool anything_wanted() {
  return api::hsa_core.wanted() || api::hsa_amd.wanted() || api::hsa_image.wanted() ||
         api::hsa_finalizer.wanted() || wanted(op::KERNEL_DISPATCH_COMPLETE) ||
         wanted(op::MEMORY_COPY_HOST_TO_DEVICE) || wanted(op::MEMORY_ALLOCATION_ALLOCATE) ||
         wanted(op::SCRATCH_MEMORY_ALLOC) || wanted(op::CODE_OBJECT_LOAD);
}

void forget_runtime() {
  if (!traced_runtime.exchange(0)) return;
  harvester::stop();
  queues::forget_all();
  copies::forget_all();
  code_objects::forget_all();
}

Status init() {
  const Status status = call(op::hsa_init);
  if (status == kSuccess) openings++;
  return status;
}

// ROCr 7.2 refuses nearly every call by the time of OnUnload, so the last work is harvested here. What
// precedes the real call must be safe on a runtime that lives on.
Status shut_down() {
  if (--openings > 0) return call(op::hsa_shut_down);
  harvester::stop();
  queues::release();
  copies::release();
  const Status status = call(op::hsa_shut_down);
  // An hsa_init that began before our hook was there is not counted, so the runtime may live on.
  uint64_t frequency;
  if (traced_runtime &&
      call(op::hsa_system_get_info, kSystemInfoTimestampFrequency, &frequency) == kSuccess) {
    openings++;
    harvester::start();
  } else {
    forget_runtime();
  }
  return status;
}

// These hooks go below other tools', and see work as the GPU gets it. Above a tool that moves a kernel's
// signal to a barrier, as rocprofiler-sdk does, we would time the barrier.
void hook_below_tools(const Library& library) {
  openings = 1;
  intercept(op::hsa_init, init);
  intercept(op::hsa_shut_down, shut_down);
  const bool kernels = wanted(op::KERNEL_DISPATCH_COMPLETE), copying = wanted(op::MEMORY_COPY_HOST_TO_DEVICE);
  if (kernels || copying) profiling::hook(library, copying);
  if (kernels || copying || wanted(op::SCRATCH_MEMORY_ALLOC)) queues::hook(kernels, copying);
  if (kernels) event_ages::hook(library);
  if (kernels || wanted(op::CODE_OBJECT_LOAD)) code_objects::hook();
  if (kernels || copying) harvester::hook_waits();
  if (copying) copies::hook();
  if (kernels || copying || wanted(op::MEMORY_ALLOCATION_ALLOCATE)) allocations::hook();
  // HIP 6.0 and 6.1 never shut the runtime down.
  static std::atomic<bool> registered{false};
  if (!registered.exchange(true))
    atexit([] {
      Mutex::expect_exit();  // libc's own calls of exit pass our hook by
      harvester::drain();
    });
}

// These hooks go above other tools', and see the program's calls and not theirs.
void hook_above_tools() {
  if (wanted(op::KERNEL_DISPATCH_COMPLETE)) producers::hook();
  if (wanted(op::SCRATCH_MEMORY_ALLOC)) scratch::hook();
  wrap_functions();
}

// Returns whether the runtime is traced.
bool begin(TableHeader& root) {
  std::optional<Library> library = Library::containing(&root);
  if (!library || !session::attach()) return false;
  initialization::report(op::RUNTIME_INITIALIZATION_HSA, *library);
  if (!anything_wanted()) {
    if (read_tables(root, *library) == Hooking::kHandshake) agents::report();
    return false;
  }
  library->pin();
  uintptr_t none = 0;
  const bool is_first = traced_runtime.compare_exchange_strong(none, library->base);
  const Hooking hooking = is_first ? read_tables(root, *library) : Hooking::kTooManyCopies;
  const bool readable = hooking == Hooking::kHandshake;
  if (readable) {
    agents::report();
    hook_below_tools(*library);
  }
  library->report(kName, readable && wanted_table_is_too_new() ? Hooking::kTooNew : hooking);
  return readable;
}

void load(void* root, const std::function<void()>& load_other_tools) {
  const KeepErrno keep_errno;
  discover(Moment::kRuntimeStart);
  const bool traced = begin(*static_cast<TableHeader*>(root));
  load_other_tools();
  if (traced) hook_above_tools();
  dlerror();
}

}  // namespace

void take_table(void* root, const std::function<void()>& offer_to_other_tools) {
  load(root, offer_to_other_tools);
  offered = root;
}

// ROCr loads every library that exports these as a tool: inside the first hsa_init, and again if the program
// starts the runtime anew. We come after roctracer's 50 and 1050, so that our wrappers are the outer ones.
EXPORT const uint32_t HSA_AMD_TOOL_PRIORITY = 2000;

EXPORT bool OnLoad(void* root, uint64_t, uint64_t, const char* const*) {
  if (std::exchange(offered, nullptr) != root) load(root, [] {});
  return true;
}

EXPORT void OnUnload() {
  const std::optional<Library> caller = Library::containing(__builtin_return_address(0));
  if (caller && caller->base == traced_runtime) forget_runtime();
}

}  // namespace rocprof_ts::hsa
