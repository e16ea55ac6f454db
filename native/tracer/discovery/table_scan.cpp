#include "tracer/discovery/table_scan.h"

#include <sys/mman.h>

#include <algorithm>

namespace rocprof_ts {
namespace {

constexpr uintptr_t kPageBytes = 4096;

struct Range {
  uintptr_t begin, end;
};

std::vector<Range> segments_with(const Library& library, uint32_t flag) {
  std::vector<Range> ranges;
  for (size_t index = 0; index < library.segment_count; index++) {
    const ElfW(Phdr)& segment = library.segments[index];
    const uintptr_t begin = library.base + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && (segment.p_flags & flag))
      ranges.push_back({begin, begin + segment.p_memsz});
  }
  return ranges;
}

// What the loader made read-only once it had relocated it. Constant tables there can look like ours.
Range sealed_part(const Library& library) {
  for (size_t index = 0; index < library.segment_count; index++) {
    const ElfW(Phdr)& segment = library.segments[index];
    const uintptr_t begin = library.base + segment.p_vaddr;
    if (segment.p_type == PT_GNU_RELRO) return {begin, begin + segment.p_memsz};
  }
  return {};
}

class Scan {
 public:
  Scan(const Library& library, uint64_t min_bytes, uint64_t max_bytes)
      : code_(segments_with(library, PF_X)),
        data_(segments_with(library, PF_W)),
        sealed_(sealed_part(library)),
        min_bytes_(min_bytes),
        max_bytes_(max_bytes) {}

  std::vector<DispatchTable*> run(bool resident_only) const {
    std::vector<DispatchTable*> hits;
    for (const Range& data : data_) {
      const uintptr_t first_page = data.begin & ~(kPageBytes - 1);
      std::vector<unsigned char> resident((data.end - first_page + kPageBytes - 1) / kPageBytes, 1);
      if (resident_only) mincore(reinterpret_cast<void*>(first_page), data.end - first_page, resident.data());
      for (size_t page = 0; page < resident.size(); page++) {
        if (!(resident[page] & 1)) continue;
        const uintptr_t begin = first_page + page * kPageBytes,
                        end = std::min(begin + kPageBytes, data.end - 7);
        for (uintptr_t at = begin; at < end; at += 8) {
          auto* table = reinterpret_cast<DispatchTable*>(at);
          if (is_table(*table, data.end - at) && (at < sealed_.begin || at >= sealed_.end))
            hits.push_back(table);
        }
      }
    }
    return hits;
  }

 private:
  // Reads the library's variables while other threads may write them, and between them.
  __attribute__((no_sanitize("address", "thread"))) bool is_table(DispatchTable& table, uint64_t room) const {
    const uint64_t bytes = table.bytes;
    if (bytes < min_bytes_ || bytes > std::min(max_bytes_, room) || bytes % 8) return false;
    // Some releases leave a few slots empty.
    size_t allowed_empty = (bytes / 8 - 1) / 32;
    for (size_t index = 0; index < bytes / 8 - 1; index++) {
      const auto slot = uintptr_t(table.slots()[index]);
      if (slot ? !is_code(slot) : allowed_empty-- == 0) return false;
    }
    return true;
  }

  bool is_code(uintptr_t address) const {
    return std::any_of(code_.begin(), code_.end(),
                       [&](const Range& code) { return address >= code.begin && address < code.end; });
  }

  const std::vector<Range> code_, data_;
  const Range sealed_;
  const uint64_t min_bytes_, max_bytes_;
};

}  // namespace

DispatchTable* scan_for_table(const Library& library, uint64_t min_bytes, uint64_t max_bytes) {
  const Scan scan(library, min_bytes, max_bytes);
  // HIP has 20 MB of data, most of it never touched. A table just filled is resident unless swapped out.
  std::vector<DispatchTable*> hits = scan.run(true);
  if (hits.empty()) hits = scan.run(false);
  return hits.size() == 1 ? hits[0] : nullptr;
}

}  // namespace rocprof_ts
