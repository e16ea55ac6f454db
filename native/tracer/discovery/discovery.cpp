#include "tracer/discovery/discovery.h"

#include <unistd.h>

#include "tracer/core/thread.h"
#include "tracer/hip/hip.h"
#include "tracer/roctx/roctx.h"

namespace rocprof_ts {
namespace {

constexpr Traceable kTraceables[] = {
    {"libamdhip64", "hip", hip::hook, hip::take_tables},
    {"libroctx64", "roctx", roctx::hook_older, nullptr},
    {"librocprofiler-sdk-roctx", "roctx", roctx::hook_newer, roctx::take_tables},
};

// Hooking calls dlsym and the libraries themselves, which must not start another round.
THREAD_LOCAL bool hooking = false;

// A library counts as claimed from the moment that one thread begins to hook it.
struct HooksInProgress {
  std::atomic<int> count{0};
  std::atomic<bool> given_up{false};
};

// Not a lock: from a constructor, the caller holds the loader's, which the hooking thread needs.
void await_other_threads() {
  constexpr int kNapUs = 1000, kMaxNaps = 1000;
  const KeepErrno keep_errno;
  auto& hooks = per_process<HooksInProgress>();
  for (int naps = 0; hooks.count > 0 && !hooks.given_up; naps++) {
    if (naps == kMaxNaps) hooks.given_up = true;
    usleep(kNapUs);
  }
}

bool is_traceable_file(const char* file) {
  return std::any_of(std::begin(kTraceables), std::end(kTraceables),
                     [&](const Traceable& traceable) { return strstr(file, traceable.file); });
}

// Calls no libc function: a sanitizer uses dlsym to set up the very interceptors that would run.
UNSANITIZED bool is_traceable_symbol(const char* name) {
  while (*name == '_') name++;
  for (const Traceable& traceable : kTraceables) {
    const char* prefix = traceable.symbol_prefix;
    for (const char* at = name; *prefix && *at == *prefix; at++) prefix++;
    if (!*prefix) return true;
  }
  return false;
}

[[gnu::constructor]] void on_program_start() { discover(Moment::kBeforeUse); }

}  // namespace

void discover(Moment moment) {
  if (hooking) return;
  const Raised raised(hooking);
  const KeepErrno keep_errno;
  for (const Traceable& traceable : kTraceables) {
    for (Library& library : Library::named(traceable.file)) {
      if (library.claimed() || !library.pin()) continue;
      per_process<HooksInProgress>().count++;
      traceable.hook(library, moment);
      per_process<HooksInProgress>().count--;
      dlerror();  // our failed look-ups are not the program's
    }
  }
}

// The start-up code of every shared object calls this profiling hook if anyone defines it: after its
// dependencies' constructors and before its own, which is where a plugin registers its kernels.
EXPORT void __gmon_start__() {
  if (depends_on(__builtin_return_address(0), is_traceable_file)) discover(Moment::kBeforeUse);
}

// Runs ahead of every dlsym (dlsym.S), for callers such as ctypes. Returns the real one.
extern "C" UNSANITIZED void* before_dlsym(void* handle, const char* name) {
  static void* real = nullptr;
  if (!__atomic_load_n(&real, __ATOMIC_RELAXED))
    __atomic_store_n(&real, dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"), __ATOMIC_RELAXED);
  if (handle != RTLD_NEXT && name && is_traceable_symbol(name) && !hooking) {
    discover(Moment::kBeforeUse);
    await_other_threads();
  }
  return __atomic_load_n(&real, __ATOMIC_RELAXED);
}

// Comes from inside the library's own initialiser, so nothing here may call that library.
EXPORT int rocprofiler_register_library_api_table(const char* name, uint32_t (*import)(), uint32_t version,
                                                  void** tables, uint64_t count, uint64_t* id) {
  using Handshake = decltype(rocprofiler_register_library_api_table);
  constexpr int kNoTools = 1;
  const Raised raised(hooking);
  const KeepErrno keep_errno;
  std::optional<Library> library = Library::containing(count ? tables[0] : nullptr);
  if (!library) library = Library::containing(__builtin_return_address(0));

  // Another tool gets the tables first, and we wrap what it puts there. RTLD_NEXT alone would miss the
  // real function when the library was loaded RTLD_LOCAL.
  Handshake* real = library && library->pin() ? library->symbol<Handshake>(kHandshake) : nullptr;
  if (!real) real = reinterpret_cast<Handshake*>(dlsym(RTLD_NEXT, kHandshake));
  const int result = real ? real(name, import, version, tables, count, id) : kNoTools;

  if (library && name && count) {
    for (const Traceable& traceable : kTraceables) {
      if (traceable.take_tables)
        traceable.take_tables(name, reinterpret_cast<DispatchTable**>(tables), count, *library);
    }
  }
  dlerror();
  return result;
}

}  // namespace rocprof_ts
