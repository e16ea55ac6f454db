#include "tracer/discovery/dynamic_section.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace rocprof_ts {
namespace {

bool is_import_slot(uint64_t type) { return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT; }

uint32_t gnu_hash_of(const char* name) {
  uint32_t hash = 5381;
  while (*name) hash = hash * 33 + uint8_t(*name++);
  return hash;
}

}  // namespace

// The loader relocates the section's addresses in place, unless it is read-only.
template <class T>
const T* DynamicSection::at(uintptr_t value) const {
  return value ? reinterpret_cast<const T*>(value < base_ ? base_ + value : value) : nullptr;
}

DynamicSection::DynamicSection(uintptr_t base, const ElfW(Phdr) * segments, size_t segment_count)
    : base_(base) {
  for (const auto* segment = segments; segment < segments + segment_count; segment++) {
    if (segment->p_type == PT_DYNAMIC) entries_ = reinterpret_cast<const ElfW(Dyn)*>(base + segment->p_vaddr);
    if (segment->p_type == PT_GNU_RELRO) sealed_ = segment;
  }
  for (const auto* entry = entries_; entry && entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag < DT_NUM) values_[entry->d_tag] = entry->d_un.d_val;
    if (entry->d_tag == DT_GNU_HASH) gnu_hash_ = at<uint32_t>(entry->d_un.d_ptr);
  }
  strings_ = at<char>(values_[DT_STRTAB]);
  symbols_ = at<ElfW(Sym)>(values_[DT_SYMTAB]);
}

bool DynamicSection::needs(const FileTest& matches) const {
  for (const auto* entry = entries_; entry && entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_NEEDED && matches(strings_ + entry->d_un.d_val)) return true;
  }
  return false;
}

DynamicSection::Extent DynamicSection::find(const char* name) const {
  const ElfW(Sym)* symbol = symbol_named(name);
  return symbol ? Extent{base_ + symbol->st_value, base_ + symbol->st_value + symbol->st_size} : Extent{};
}

// The table has its counts of buckets, of unhashed symbols and of filter words, a shift, and then the filter,
// the buckets, and a hash for each further symbol, whose lowest bit ends a bucket.
const ElfW(Sym) * DynamicSection::symbol_named(const char* name) const {
  if (!gnu_hash_ || !gnu_hash_[0]) return nullptr;
  const uint32_t hash = gnu_hash_of(name), unhashed = gnu_hash_[1];
  const uint32_t *buckets = gnu_hash_ + 4 + 2 * gnu_hash_[2], *hashes = buckets + gnu_hash_[0];
  for (uint32_t index = buckets[hash % gnu_hash_[0]]; index && index >= unhashed; index++) {
    const uint32_t other = hashes[index - unhashed];
    const ElfW(Sym)& symbol = symbols_[index];
    if ((other ^ hash) <= 1 && !strcmp(strings_ + symbol.st_name, name) && symbol.st_shndx != SHN_UNDEF)
      return &symbol;
    if (other & 1) break;
  }
  return nullptr;
}

// The symbols end with the bucket that starts last.
const char* DynamicSection::function_from(uintptr_t address) const {
  if (!gnu_hash_ || !gnu_hash_[0]) return "";
  const uint32_t unhashed = gnu_hash_[1];
  const uint32_t *buckets = gnu_hash_ + 4 + 2 * gnu_hash_[2], *hashes = buckets + gnu_hash_[0];
  uint32_t last = *std::max_element(buckets, hashes);
  while (last >= unhashed && !(hashes[last - unhashed] & 1)) last++;
  const ElfW(Sym)* nearest = symbols_;  // the first has no name, and the value 0
  for (const auto* symbol = symbols_ + unhashed; symbol <= symbols_ + last; symbol++) {
    const bool is_function = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
    if (is_function && base_ + symbol->st_value <= address && symbol->st_value > nearest->st_value)
      nearest = symbol;
  }
  return strings_ + nearest->st_name;
}

// Imports are the symbols that are not hashed.
void DynamicSection::redirect_imports(const std::function<void*(const char* name)>& choose) const {
  for (uint32_t index = 1; gnu_hash_ && index < gnu_hash_[1]; index++) {
    if (symbols_[index].st_shndx != SHN_UNDEF) continue;
    if (void* function = choose(strings_ + symbols_[index].st_name)) bind(index, function);
  }
}

template <class Visit>
void DynamicSection::each_relocation(Visit visit) const {
  for (const auto& [table, size] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, std::pair{DT_RELA, DT_RELASZ}}) {
    const auto* relocations = at<ElfW(Rela)>(values_[table]);
    for (size_t index = 0; index < values_[size] / sizeof *relocations; index++) {
      const ElfW(Rela)& it = relocations[index];
      visit(ELF64_R_TYPE(it.r_info), ELF64_R_SYM(it.r_info), base_ + it.r_offset);
    }
  }
}

void DynamicSection::bind(uint32_t symbol, void* function) const {
  each_relocation([&](uint64_t type, uint64_t index, uintptr_t slot) {
    if (is_import_slot(type) && index == symbol) store(slot, function);
  });
}

// A pointer that may lie among the object's code is left alone, as that cannot be written.
void DynamicSection::rebind(const Rebinding& choose) const {
  const bool relocates_code = values_[DT_FLAGS] & DF_TEXTREL;
  each_relocation([&](uint64_t type, uint64_t index, uintptr_t slot) {
    if (!is_import_slot(type) && (type != R_X86_64_64 || relocates_code || slot % sizeof(void*))) return;
    const ElfW(Sym)& symbol = symbols_[index];
    if (void* function = choose(symbol, strings_ + symbol.st_name, *reinterpret_cast<void**>(slot)))
      store(slot, function);
  });
}

void DynamicSection::store(uintptr_t slot, void* function) const {
  if (*reinterpret_cast<void**>(slot) == function) return;
  const uintptr_t page = slot & ~(kPageBytes - 1), first = sealed_ ? base_ + sealed_->p_vaddr : 0;
  // The loader seals whole pages only.
  const bool is_sealed = sealed_ && slot >= first && page + kPageBytes <= first + sealed_->p_memsz;
  if (is_sealed && mprotect(reinterpret_cast<void*>(page), kPageBytes, PROT_READ | PROT_WRITE) != 0) return;
  *reinterpret_cast<void**>(slot) = function;
  if (is_sealed) mprotect(reinterpret_cast<void*>(page), kPageBytes, PROT_READ);
}

}  // namespace rocprof_ts
