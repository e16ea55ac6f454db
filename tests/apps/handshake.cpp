// Adds the handshake of AMD's builds to Debian's HIP or RCCL, which are built without it. Both fill each
// dispatch table in the initialiser of a local static, at whose end AMD's builds offer it. A patched copy
// of the library calls OUR_GUARD there, in place of __cxa_guard_release.
// TABLES lists a name and the fewest slots for each of the library's tables, the longest first.
#include <cxxabi.h>
#include <link.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "register.h"

namespace {

constexpr struct {
  const char* name;
  uint64_t fewest_slots;
} kTables[] = {TABLES};

// A table and its guard are statics of one source file, so the linker puts them close together.
constexpr uintptr_t kReachBytes = 8192;

struct Range {
  uintptr_t begin = 0, end = 0;
  bool contains(uintptr_t address) const { return address >= begin && address < end; }
};

struct Segments {
  uintptr_t guard;
  Range code, data;
};

Segments segments_around(uintptr_t guard) {
  Segments segments{guard};
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* result) -> int {
        auto& found = *static_cast<Segments*>(result);
        for (int index = 0; index < library->dlpi_phnum; index++) {
          const ElfW(Phdr)& header = library->dlpi_phdr[index];
          if (header.p_type != PT_LOAD) continue;
          const uintptr_t begin = library->dlpi_addr + header.p_vaddr;
          const Range range{begin, begin + header.p_memsz};
          if (header.p_flags & PF_X) found.code = range;
          if (range.contains(found.guard)) found.data = range;
        }
        return found.data.end != 0;
      },
      &segments);
  return segments;
}

// A filled table is its own size in bytes, followed by functions of the library. A few slots are empty.
const char* name_of_table(const uintptr_t* words, const Segments& segments) {
  const uintptr_t bytes = words[0];
  if (bytes == 0 || bytes % 8 || bytes > segments.data.end - uintptr_t(words)) return nullptr;
  const auto is_function = [&](uintptr_t slot) { return segments.code.contains(slot); };
  const uintptr_t *const first = words + 1, *const end = words + bytes / 8;
  const size_t functions = std::count_if(first, end, is_function), empty = std::count(first, end, 0);
  if (functions + empty < size_t(end - first) || empty > functions / 32) return nullptr;
  for (const auto& [name, fewest_slots] : kTables) {
    if (bytes / 8 - 1 >= fewest_slots) return name;
  }
  return nullptr;
}

bool is_new(const void* table) {
  static std::mutex mutex;
  static auto& offered = *new std::set<const void*>;  // libraries have statics that start at exit
  const std::lock_guard lock(mutex);
  return offered.insert(table).second;
}

}  // namespace

extern "C" void OUR_GUARD(__cxxabiv1::__guard* guard) {
  const Segments segments = segments_around(uintptr_t(guard));
  const uintptr_t begin = std::max(segments.guard - kReachBytes, (segments.data.begin + 7) / 8 * 8);
  const uintptr_t end = std::min(segments.guard + kReachBytes, segments.data.end - 7);
  for (uintptr_t at = begin; at < end; at += 8) {
    auto* const words = reinterpret_cast<uintptr_t*>(at);
    const char* const name = name_of_table(words, segments);
    if (name && is_new(words)) offer(name, words);
  }
  __cxxabiv1::__cxa_guard_release(guard);
}
