#include "tracer/stacks/loader.h"

#include <dlfcn.h>
#include <link.h>

namespace rocprof_ts::stacks::loader {
namespace {

// The loader's lock guards the counts.
int compare_counts(dl_phdr_info* object, size_t, void*) {
  static std::atomic<uint64_t> loads{0}, unloads{0};
  if (loads != object->dlpi_adds || unloads != object->dlpi_subs) generation++;
  loads = object->dlpi_adds;
  unloads = object->dlpi_subs;
  return 1;
}

}  // namespace

std::atomic<uint64_t> generation{0};

void follow() {
  uint64_t unfollowed = 0;
  generation.compare_exchange_strong(unfollowed, 1);
}

void notice_change() {
  if (generation) dl_iterate_phdr(compare_counts, nullptr);
}

EXPORT int dlclose(void* handle) noexcept {
  // A guarded static would wait for a thread that waits for the loader.
  static std::atomic<void*> real{nullptr};
  if (!real) real = dlsym(RTLD_NEXT, "dlclose");
  const int result = reinterpret_cast<int (*)(void*)>(real.load())(handle);
  notice_change();
  return result;
}

}  // namespace rocprof_ts::stacks::loader
