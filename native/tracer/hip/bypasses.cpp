#include "tracer/hip/bypasses.h"

#include <cstring>
#include <utility>

#include "tracer/core/guest.h"
#include "tracer/hip/callback.h"
#include "tracer/hip/hip.h"

namespace rocprof_ts::hip {

// per_thread.S has a stub of kStubBytes for each target, which sets the flag and jumps there.
constexpr size_t kStubs = 64, kStubBytes = 32;
extern "C" {
INTERNAL char per_thread_stubs[];
[[gnu::used]] std::atomic<void*> per_thread_targets[kStubs];
[[gnu::used]] THREAD_LOCAL bool entered_per_thread;
}

namespace {

// From HIP 6.1 on, these exports go past the table. Their twins do the same work through it.
const char* twin_of(const char* name) {
  if (!strcmp(name, "hipGetDeviceProperties")) return "hipGetDevicePropertiesR0000";
  return strcmp(name, "hipChooseDevice") ? nullptr : "hipChooseDeviceR0000";
}

bool is_per_thread(const char* name) {
  const size_t length = strlen(name);
  return length > 4 && !strcmp(name + length - 4, "_spt");
}

void* stub_for(void* function) {
  for (size_t index = 0; index < kStubs; index++) {
    void* known = nullptr;
    if (per_thread_targets[index].compare_exchange_strong(known, function) || known == function)
      return per_thread_stubs + index * kStubBytes;
  }
  return nullptr;
}

// Null if the call may be meant for another copy of HIP, or for a preloaded library.
void* only_definition(const char* name, const char* wanted) {
  std::vector<Library> copies = Library::named(kFile, kSignature);
  if (copies.size() != 1 || !copies[0].pin()) return nullptr;
  void* const global = dlsym(RTLD_DEFAULT, name);
  void* const found = !global || global == copies[0].symbol(name) ? copies[0].symbol(wanted) : nullptr;
  dlerror();
  return found;
}

std::optional<Library> hip_that_gives(void* handle, const char* name) {
  std::optional<Library> library = Library::containing(dlsym(handle, name));
  return library && library->dynamic_section().defines(kSignature) ? library : std::nullopt;
}

}  // namespace

void redirect_imports(const DynamicSection& object) {
  object.redirect_imports([](const char* name) -> void* {
    if (strncmp(name, "hip", 3) != 0) return nullptr;
    if (!uses_callback()) return twin_of(name) ? only_definition(name, twin_of(name)) : nullptr;
    void* const function = is_per_thread(name) ? only_definition(name, name) : nullptr;
    return function ? stub_for(function) : nullptr;
  });
}

const char* notice_look_up(void* handle, const char* name) {
  if (uses_callback()) {
    // roctracer looks this up when it is about to register, in our place.
    if (strcmp(name, "hipRegisterTracerCallback") != 0) return name;
    if (const auto library = hip_that_gives(handle, name)) library->report(kName, Hooking::kCallbackTaken);
    return name;
  }
  const char* twin = twin_of(name);
  const auto library = twin ? hip_that_gives(handle, name) : std::nullopt;
  return library && library->dynamic_section().defines(twin) ? twin : name;
}

bool take_per_thread_entry() { return std::exchange(entered_per_thread, false); }

}  // namespace rocprof_ts::hip
