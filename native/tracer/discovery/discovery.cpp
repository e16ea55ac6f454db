#include "tracer/discovery/discovery.h"

#include <unistd.h>

#include "generated/operations.h"
#include "tracer/core/thread.h"
#include "tracer/discovery/initialization.h"
#include "tracer/hip/bypasses.h"
#include "tracer/hip/hip.h"
#include "tracer/hsa/tool.h"
#include "tracer/libraries/libraries.h"
#include "tracer/mpi/mpi.h"
#include "tracer/ompt/connection.h"
#include "tracer/roctx/roctx.h"
#include "tracer/stacks/loader.h"

namespace rocprof_ts {
namespace {

constexpr Traceable kTraceables[] = {
    {hip::kFile, hip::kSignature, "hip", "hip", op::RUNTIME_INITIALIZATION_HIP, hip::hook, hip::take_tables},
    {"libroctx64", "roctxRegisterTracerCallback", "roctx", "", op::RUNTIME_INITIALIZATION_MARKER,
     roctx::hook_older, nullptr},
    {"librocprofiler-sdk-roctx", "roctxGetThreadId", "roctx", "roctx", op::RUNTIME_INITIALIZATION_MARKER,
     roctx::hook_newer, roctx::take_tables},
    {"librccl", "ncclAllToAll", "nccl", "rccl", op::RUNTIME_INITIALIZATION_RCCL, libraries::hook_rccl,
     libraries::take_tables, true},
    {"librccl", "ncclAllToAll", "msccl", "", op::RUNTIME_INITIALIZATION_RCCL, libraries::hook_rccl, nullptr,
     true},
    {"librocdecode", "rocDecGetErrorName", "rocDec", "rocdecode", op::RUNTIME_INITIALIZATION_ROCDECODE,
     libraries::hook_rocdecode, libraries::take_tables, true},
    {"librocjpeg", "rocJpegGetErrorName", "rocJpeg", "rocjpeg", op::RUNTIME_INITIALIZATION_ROCJPEG,
     libraries::hook_rocjpeg, libraries::take_tables, true},
};

std::atomic<bool> runtime_started{false};

// Hooking calls dlsym and the libraries themselves, which must not start another round.
THREAD_LOCAL bool hooking = false;

// A library counts as claimed from the moment that one thread begins to hook it.
struct HooksInProgress {
  std::atomic<int> count{0};
  std::atomic<bool> given_up{false};
};

// Waits without a lock: in a constructor the caller holds the loader's lock, which the hooking thread needs.
void await_other_threads() {
  constexpr int kNapUs = 1000, kMaxNaps = 1000;
  const KeepErrno keep_errno;
  auto& hooks = per_process<HooksInProgress>();
  for (int naps = 0; hooks.count > 0 && !hooks.given_up; naps++) {
    if (naps == kMaxNaps) hooks.given_up = true;
    usleep(kNapUs);
  }
}

// Spares most programs a search of all their libraries for each one that starts.
std::atomic<bool> any_renamed{false};

// The tracer has roctx's functions too, and is told apart by its mark as an HSA tool.
bool is_renamed(const DynamicSection& object) {
  return std::any_of(std::begin(kTraceables), std::end(kTraceables), [&](const Traceable& traceable) {
    return object.defines(traceable.signature) && !strstr(object.soname(), traceable.file) &&
           !object.defines("HSA_AMD_TOOL_PRIORITY");
  });
}

bool depends_on(const DynamicSection& object, const Traceable& traceable) {
  if (object.needs([&](const char* file) { return strstr(file, traceable.file); })) return true;
  if (!any_renamed) return false;
  for (const Library& library : Library::named(traceable.file, traceable.signature)) {
    const char* soname = library.dynamic_section().soname();
    const char* name = *soname ? soname : basename(library.path.c_str());
    if (object.needs([&](const char* file) { return !strcmp(basename(file), name); })) return true;
  }
  return false;
}

// RTLD_DEEPBIND would lead the handshake straight to librocprofiler-register.
void bind_handshake_globally(const DynamicSection& object) {
  if (!object.needs([](const char* file) { return strstr(file, "librocprofiler-register"); })) return;
  const Raised raised(hooking);
  object.redirect_imports(
      [](const char* name) { return strcmp(name, kHandshake) ? nullptr : dlsym(RTLD_DEFAULT, name); });
}

// Calls no libc function: a sanitizer uses dlsym to set up the very interceptors that would run.
UNSANITIZED bool is_symbol_of(const Traceable& traceable, const char* name) {
  while (*name == '_') name++;
  const char* prefix = traceable.symbol_prefix;
  for (; *prefix && *name == *prefix; name++) prefix++;
  return !*prefix;
}

UNSANITIZED bool is_traceable_symbol(const char* name) {
  for (const Traceable& traceable : kTraceables) {
    if (is_symbol_of(traceable, name)) return true;
  }
  return false;
}

// HIP has several names: "hip", "hip_compiler" and "hip_tools".
bool offers_tables_of(const Traceable& traceable, const char* name) {
  const size_t length = strlen(traceable.handshake_name);
  return !strncmp(name, traceable.handshake_name, length) && (!name[length] || name[length] == '_');
}

void take(const Traceable& traceable, Library& library, Moment moment) {
  // One that has the handshake is reported by that, with its version.
  if (!library.symbol(kHandshake)) initialization::report_once(traceable.initialization, library);
  traceable.hook(library, moment);
  if (library.claimed()) initialization::report_once(traceable.initialization, library);
}

// `is_constructed` tells whether the occasion proves that a library's constructors have run.
template <class IsConstructed>
void discover(Moment moment, IsConstructed is_constructed) {
  if (hooking) return;
  const Raised raised(hooking);
  const KeepErrno keep_errno;
  for (const Traceable& traceable : kTraceables) {
    if (traceable.needs_constructors && !is_constructed(traceable)) continue;
    for (Library& library : Library::named(traceable.file, traceable.signature)) {
      if (library.claimed() || !library.pin()) continue;
      per_process<HooksInProgress>().count++;
      take(traceable, library, moment);
      per_process<HooksInProgress>().count--;
      dlerror();  // our failed look-ups are not the program's
    }
  }
}

[[gnu::constructor]] void on_program_start() {
  rocprof_ts::discover(Moment::kBeforeUse);
  mpi::hook_loaded();
}

}  // namespace

void discover(Moment moment) {
  if (moment == Moment::kRuntimeStart) runtime_started = true;
  discover(moment, [](const Traceable&) { return true; });
  if (moment == Moment::kRuntimeStart) hip::report_hidden();
}

bool runtime_has_started() { return runtime_started; }

// The start-up code of every shared object calls this profiling hook if anyone defines it: after its
// dependencies' constructors and before its own, which is where a plugin registers its kernels.
EXPORT void __gmon_start__() {
  stacks::loader::notice_change();
  const std::optional<DynamicSection> object = dynamic_section_of(__builtin_return_address(0));
  if (!object) return;
  if (is_renamed(*object)) any_renamed = true;
  bind_handshake_globally(*object);
  if (object->defines(mpi::kSignature)) mpi::hook_loaded();
  const auto is_needed = [&](const Traceable& traceable) { return depends_on(*object, traceable); };
  if (std::none_of(std::begin(kTraceables), std::end(kTraceables), is_needed)) return;
  discover(Moment::kBeforeUse, is_needed);
  const Raised raised(hooking);
  const KeepErrno keep_errno;
  hip::redirect_imports(*object);
}

// Runs ahead of every dlsym (dlsym.S), for callers such as ctypes. Returns the real one, and may
// change the name that it gets.
extern "C" UNSANITIZED void* before_dlsym(void* handle, const char*& name) {
  static void* real = nullptr;
  if (!__atomic_load_n(&real, __ATOMIC_RELAXED))
    __atomic_store_n(&real, dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"), __ATOMIC_RELAXED);
  ompt::notice_look_up(name);
  if (handle != RTLD_NEXT && name && is_traceable_symbol(name) && !hooking) {
    discover(Moment::kBeforeUse, [&](const Traceable& traceable) { return is_symbol_of(traceable, name); });
    await_other_threads();
    const Raised raised(hooking);
    const KeepErrno keep_errno;
    name = hip::notice_look_up(handle, name);
  }
  return __atomic_load_n(&real, __ATOMIC_RELAXED);
}

// Comes from inside the library's own initialiser, so nothing here may call that library.
EXPORT int rocprofiler_register_library_api_table(const char* name, uint32_t (*import)(), uint32_t version,
                                                  void** tables, uint64_t count, uint64_t* id) {
  using Handshake = decltype(rocprofiler_register_library_api_table);
  constexpr int kNoTools = 1;
  const KeepErrno keep_errno;
  std::optional<Library> library = Library::containing(count ? tables[0] : nullptr);
  if (!library) library = Library::containing(__builtin_return_address(0));

  int result = kNoTools;
  const auto offer_to_other_tools = [&] {
    const Raised raised(hooking);
    // RTLD_NEXT alone would miss the real function when the library was loaded RTLD_LOCAL.
    Handshake* real = library && library->pin() ? library->symbol<Handshake>(kHandshake) : nullptr;
    if (!real) real = reinterpret_cast<Handshake*>(dlsym(RTLD_NEXT, kHandshake));
    if (real) result = real(name, import, version, tables, count, id);
  };
  if (name && count && !strcmp(name, "hsa")) {
    hsa::take_table(tables[0], offer_to_other_tools);
    return result;
  }

  // Another tool gets the tables first, and we wrap what it puts there.
  offer_to_other_tools();
  const Raised raised(hooking);
  if (library && name && count) {
    for (const Traceable& traceable : kTraceables) {
      if (!traceable.take_tables || !offers_tables_of(traceable, name)) continue;
      initialization::report_once(traceable.initialization, *library, version);
      traceable.take_tables(name, reinterpret_cast<DispatchTable**>(tables), count, *library);
    }
  }
  dlerror();
  return result;
}

}  // namespace rocprof_ts
