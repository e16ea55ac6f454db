#include "tracer/discovery/interposer.h"

#include <sys/mman.h>

#include <algorithm>

namespace rocprof_ts {
namespace {

int protection_at(const Library& library, uintptr_t address) {
  for (const auto* it = library.segments; it < library.segments + library.segment_count; it++) {
    if (it->p_type == PT_LOAD && address - (library.base + it->p_vaddr) < it->p_memsz)
      return PROT_READ | (it->p_flags & PF_W ? PROT_WRITE : 0) | (it->p_flags & PF_X ? PROT_EXEC : 0);
  }
  return PROT_READ;
}

}  // namespace

void* Interposer::add(const std::string& name, void* replacement) {
  const ElfW(Sym)* symbol = library_.dynamic_section().symbol_named(name.c_str());
  if (!symbol || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) return nullptr;
  void* original = reinterpret_cast<void*>(library_.base + symbol->st_value);
  replaced_.push_back({const_cast<ElfW(Sym)*>(symbol), original, replacement});
  return original;
}

bool Interposer::apply() {
  if (replaced_.empty()) return true;
  std::sort(replaced_.begin(), replaced_.end(), [](auto& a, auto& b) { return a.symbol < b.symbol; });
  const uintptr_t first = uintptr_t(replaced_.front().symbol), start = first & ~(kPageBytes - 1);
  const size_t bytes = uintptr_t(replaced_.back().symbol + 1) - start;
  const int protection = protection_at(library_, first);
  if (mprotect(reinterpret_cast<void*>(start), bytes, protection | PROT_WRITE) != 0) return false;
  bind_library_to_itself();
  // The loader adds the base again.
  for (const Replaced& it : replaced_) it.symbol->st_value = uintptr_t(it.replacement) - library_.base;
  mprotect(reinterpret_cast<void*>(start), bytes, protection);

  std::sort(replaced_.begin(), replaced_.end(), [](auto& a, auto& b) { return a.original < b.original; });
  each_dynamic_section([&](const DynamicSection& object) {
    if (object.base() != library_.base) rebind(object);
  });
  return true;
}

// Its own calls of these functions are part of the program's call. One that goes to another tool stays so.
void Interposer::bind_library_to_itself() const {
  library_.dynamic_section().rebind([&](const ElfW(Sym) & symbol, const char* name, void*) -> void* {
    const auto it = std::partition_point(replaced_.begin(), replaced_.end(),
                                         [&](const Replaced& other) { return other.symbol < &symbol; });
    if (it == replaced_.end() || it->symbol != &symbol) return nullptr;
    const std::optional<Library> first = Library::defining(name);
    return first && first->base == library_.base ? it->original : nullptr;
  });
}

// For what the loader has bound already.
void Interposer::rebind(const DynamicSection& object) const {
  object.rebind([&](const ElfW(Sym)&, const char*, void* bound) -> void* {
    if (bound < replaced_.front().original || bound > replaced_.back().original) return nullptr;
    const auto it = std::partition_point(replaced_.begin(), replaced_.end(),
                                         [&](const Replaced& other) { return other.original < bound; });
    return it->original == bound ? it->replacement : nullptr;
  });
}

}  // namespace rocprof_ts
