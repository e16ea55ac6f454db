// ROCr loads every library that exports these as a tool: inside the first hsa_init, and again if the
// program starts the runtime anew.
#include <cstdlib>

#include "tracer/core/mutex.h"
#include "tracer/core/thread.h"
#include "tracer/discovery/discovery.h"
#include "tracer/discovery/initialization.h"
#include "tracer/hsa/agents.h"
#include "tracer/hsa/allocations.h"
#include "tracer/hsa/code_objects.h"
#include "tracer/hsa/copies.h"
#include "tracer/hsa/harvester.h"
#include "tracer/hsa/profiling.h"
#include "tracer/hsa/queues.h"
#include "tracer/hsa/runtime.h"
#include "tracer/hsa/scratch.h"

namespace rocprof_ts::hsa {
namespace {

constexpr char kName[] = "HSA";

// How many copies of the runtime are running. Only the first is traced.
std::atomic<int> running{0};

bool wanted(Operation operation) { return session::mode(operation) & kHook; }

bool anything_wanted() {
  return api::hsa_core.wanted() || api::hsa_amd.wanted() || api::hsa_image.wanted() ||
         api::hsa_finalizer.wanted() || wanted(op::KERNEL_DISPATCH_COMPLETE) ||
         wanted(op::MEMORY_COPY_HOST_TO_DEVICE) || wanted(op::MEMORY_ALLOCATION_ALLOCATE) ||
         wanted(op::SCRATCH_MEMORY_ALLOC) || wanted(op::CODE_OBJECT_LOAD);
}

void hook_features() {
  const bool kernels = wanted(op::KERNEL_DISPATCH_COMPLETE), copying = wanted(op::MEMORY_COPY_HOST_TO_DEVICE);
  if (kernels || copying) profiling::hook(copying);
  if (kernels || wanted(op::SCRATCH_MEMORY_ALLOC)) queues::hook(kernels);
  if (kernels || wanted(op::CODE_OBJECT_LOAD)) code_objects::hook();
  if (kernels || copying) harvester::hook_waits();
  if (copying) copies::hook();
  if (copying || wanted(op::MEMORY_ALLOCATION_ALLOCATE)) allocations::hook();
  if (wanted(op::SCRATCH_MEMORY_ALLOC)) scratch::hook();
}

Hooking hook(TableHeader& root, const Library& library) {
  if (running++ > 0) return Hooking::kTooManyCopies;
  if (const Hooking hooking = read_tables(root, library); hooking != Hooking::kHandshake) return hooking;
  agents::report();
  hook_features();
  wrap_functions();
  // HIP 6.0 and 6.1 never shut the runtime down.
  static std::atomic<bool> registered{false};
  if (!registered.exchange(true))
    atexit([] {
      Mutex::expect_exit();  // libc's own calls of exit pass our hook by
      harvester::stop();
    });
  return wanted_table_is_too_new() ? Hooking::kTooNew : Hooking::kHandshake;
}

}  // namespace

// After roctracer's 50 and 1050, so that our wrappers are the outer ones.
EXPORT const uint32_t HSA_AMD_TOOL_PRIORITY = 2000;

EXPORT bool OnLoad(TableHeader* root, uint64_t, uint64_t, const char* const*) {
  discover(Moment::kRuntimeStart);
  std::optional<Library> library = Library::containing(root);
  if (!library || !session::attach()) return true;
  const KeepErrno keep_errno;
  initialization::report(op::RUNTIME_INITIALIZATION_HSA, *library);
  if (anything_wanted()) {
    library->pin();
    library->report(kName, hook(*root, *library));
  } else if (read_tables(*root, *library) == Hooking::kHandshake) {
    agents::report();
  }
  dlerror();
  return true;
}

// Signals still work here, but none survives it.
EXPORT void OnUnload() {
  if (running == 0 || --running > 0) return;
  harvester::stop();
  queues::forget_all();
  copies::forget_all();
  code_objects::forget_all();
}

}  // namespace rocprof_ts::hsa
