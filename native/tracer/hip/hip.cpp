#include "tracer/hip/hip.h"

#include "generated/operations.h"
#include "tracer/core/thread.h"
#include "tracer/discovery/table_scan.h"
#include "tracer/hip/callback.h"
#include "tracer/hip/managed.h"
#include "tracer/stacks/graphs/graphs.h"

namespace rocprof_ts::hip {
namespace {

// From the 437 slots of HIP 6.1 to four times today's.
constexpr uint64_t kMinRuntimeTableBytes = 3504, kMaxRuntimeTableBytes = 16384;
constexpr uint64_t kCompilerTableBytes = 80;

// Each table is filled by the first call through it. Neither of these starts the runtime.
void fill_tables(const Library& library) {
  if (auto* name_of = library.symbol<const char*(uint32_t)>("hipApiName")) name_of(0);
  const uint64_t bad_magic[3] = {};
  if (auto* register_binary = library.symbol<void*(const void*)>("__hipRegisterFatBinary"))
    register_binary(bad_magic);
}

struct Offer {
  const char* name;
  DispatchTable* table;
};

// Set while we fill the tables, since wrapping them at once would record our own calls as the program's.
THREAD_LOCAL std::vector<Offer>* postponed = nullptr;

void bring_on_handshakes(Library& library) {
  std::vector<Offer> offers;
  postponed = &offers;
  fill_tables(library);
  postponed = nullptr;
  for (Offer& offer : offers) take_tables(offer.name, &offer.table, 1, library);
}

// Only for the thread that claimed the library: another's calls to fill the tables would be recorded.
Hooking hook_by_scan(const Library& library) {
  fill_tables(library);
  DispatchTable* runtime = scan_for_table(library, kMinRuntimeTableBytes, kMaxRuntimeTableBytes);
  DispatchTable* compiler = scan_for_table(library, kCompilerTableBytes, kCompilerTableBytes);
  if (!runtime || !compiler) return Hooking::kNoTable;
  const bool patched =
      patch(api::hip, *runtime, library.handle) && patch(api::hip_compiler, *compiler, library.handle);
  follow_managed_memory(*runtime);
  stacks::graphs::follow(*runtime, library);
  return patched ? Hooking::kScan : Hooking::kTooManyCopies;
}

bool wanted() { return session::attach() && (api::hip.wanted() || api::hip_compiler.wanted()); }

}  // namespace

void hook(Library& library, Moment moment) {
  if (!wanted()) return;
  const bool late = moment == Moment::kRuntimeStart;
  // This function came in 6.1, as the tables did. From then on, the callback's data has a layout that we do
  // not know.
  if (!library.symbol("hipDrvGraphAddMemsetNode")) {
    if (library.claim()) library.report(kName, hook_by_callback(library), late);
    return;
  }
  // Filling the tables would fire the handshake before the program has set up a profiler of its own.
  // If none has come by the time HSA starts, RTLD_DEEPBIND has led it past us.
  if (library.symbol(kHandshake)) {
    if (!late) return;
    bring_on_handshakes(library);  // one that was merely still to come now claims the library
  }
  if (library.claim()) library.report(kName, hook_by_scan(library), late);
}

void report_hidden() {
  if (!Library::named(kFile, kSignature).empty() || !wanted()) return;
  for (const Library& library : Library::named("")) {
    const bool may_use_hsa = library.path.empty() || library.dynamic_section().needs([](const char* file) {
      return strstr(file, "libhsa-runtime");
    });
    // Profilers have the names of HIP's functions too, and OpenCL those of its copy kernels.
    if (may_use_hsa && library.has_constant("__amd_rocclr_") &&
        library.has_constant("__hipPopCallConfiguration") && library.claim())
      library.report(kName, Hooking::kHidden);
  }
}

void take_tables(const char* name, DispatchTable** tables, uint64_t, Library& library) {
  Api* api = !strcmp(name, "hip") ? &api::hip : !strcmp(name, "hip_compiler") ? &api::hip_compiler : nullptr;
  if (!api || !wanted()) return;
  if (postponed) return postponed->push_back({name, tables[0]});
  const bool patched = patch(*api, *tables[0], library.handle);
  follow_managed_memory(*tables[0]);
  stacks::graphs::follow(*tables[0], library);
  if (library.claim()) library.report(kName, patched ? Hooking::kHandshake : Hooking::kTooManyCopies);
}

}  // namespace rocprof_ts::hip
