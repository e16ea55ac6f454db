#include "tracer/libraries/libraries.h"

#include "generated/operations.h"
#include "tracer/core/thread.h"
#include "tracer/discovery/table_scan.h"

namespace rocprof_ts::libraries {
namespace {

struct Known {
  const char *name, *handshake_name;
  Api& api;
  // A function that does no work. The first call through the table fills it. Files that only share the
  // library's name, as RCCL's network plugins do, lack it.
  const char* harmless;
  void (*call)(void* harmless);
  size_t fewest_slots;
};

void get_version(void* function) {
  int version;
  reinterpret_cast<int (*)(int*)>(function)(&version);
}

void get_error_name(void* function) { reinterpret_cast<const char* (*)(int)>(function)(0); }

constexpr Known kRccl{"RCCL", "rccl", api::rccl, "ncclGetVersion", get_version, 37};
constexpr Known kRocDecode{"rocDecode",          "rocdecode",    api::rocdecode,
                           "rocDecGetErrorName", get_error_name, 11};
constexpr Known kRocJpeg{"rocJPEG", "rocjpeg", api::rocjpeg, "rocJpegGetErrorName", get_error_name, 9};

// Set while we fill a table. The handshake that this may bring must not have our own call recorded.
THREAD_LOCAL bool filling = false;
THREAD_LOCAL DispatchTable* offered_meanwhile = nullptr;

bool wanted(const Known& known) { return session::attach() && known.api.wanted(); }

Hooking patched(const Known& known, DispatchTable& table, const Library& library, Hooking way) {
  return patch(known.api, table, library.handle) ? way : Hooking::kTooManyCopies;
}

// Gives the table if a handshake came of it.
DispatchTable* fill_table(const Known& known, void* harmless) {
  const Raised raised(filling);
  offered_meanwhile = nullptr;
  known.call(harmless);
  return offered_meanwhile;
}

void hook(const Known& known, Library& library, Moment moment) {
  void* harmless = wanted(known) ? library.symbol(known.harmless) : nullptr;
  const std::optional<Library> owner = Library::containing(harmless);
  if (!owner || owner->base != library.base) return;
  // Until HSA starts, the program may still want to set up a profiler of its own before the handshake.
  const bool has_handshake = library.symbol(kHandshake);
  if ((has_handshake && !runtime_has_started()) || !library.claim()) return;
  if (DispatchTable* table = fill_table(known, harmless))
    return library.report(known.name, patched(known, *table, library, Hooking::kHandshake));
  // Another thread's first call may have brought the handshake since our claim.
  for (const auto& table : known.api.patched) {
    const std::optional<Library> holder = Library::containing(table);
    if (holder && holder->base == library.base) return library.report(known.name, Hooking::kHandshake);
  }
  const uint64_t most_bytes = 8 + 8 * 4 * known.api.slot_count;
  DispatchTable* table = scan_for_table(library, 8 + 8 * known.fewest_slots, most_bytes);
  if (!table) return library.report(known.name, Hooking::kBeforeTables);
  library.report(known.name, patched(known, *table, library, Hooking::kScan),
                 moment == Moment::kRuntimeStart);
}

}  // namespace

void hook_rccl(Library& library, Moment moment) { hook(kRccl, library, moment); }
void hook_rocdecode(Library& library, Moment moment) { hook(kRocDecode, library, moment); }
void hook_rocjpeg(Library& library, Moment moment) { hook(kRocJpeg, library, moment); }

void take_tables(const char* name, DispatchTable** tables, uint64_t, Library& library) {
  for (const Known* known : {&kRccl, &kRocDecode, &kRocJpeg}) {
    if (strcmp(name, known->handshake_name) != 0 || !wanted(*known)) continue;
    if (filling) {
      offered_meanwhile = tables[0];
      continue;
    }
    const Hooking hooking = patched(*known, *tables[0], library, Hooking::kHandshake);
    if (library.claim()) library.report(known->name, hooking);
  }
}

}  // namespace rocprof_ts::libraries
