#include "tracer/discovery/library.h"

#include "tracer/core/thread.h"

namespace rocprof_ts {
namespace {

LibrarySet claimed_libraries;

template <class Visit>
void each_object(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* data) { return int((*static_cast<Visit*>(data))(*object)); },
      &visit);
}

bool holds(const dl_phdr_info& object, const void* address) {
  return std::any_of(object.dlpi_phdr, object.dlpi_phdr + object.dlpi_phnum, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD &&
           uintptr_t(address) - (object.dlpi_addr + segment.p_vaddr) < segment.p_memsz;
  });
}

Library library_of(const dl_phdr_info& object) {
  return {object.dlpi_name, object.dlpi_addr, object.dlpi_phdr, object.dlpi_phnum};
}

const ElfW(Dyn) * dynamic_section(const dl_phdr_info& object) {
  for (size_t index = 0; index < object.dlpi_phnum; index++) {
    const ElfW(Phdr)& segment = object.dlpi_phdr[index];
    if (segment.p_type == PT_DYNAMIC)
      return reinterpret_cast<const ElfW(Dyn)*>(object.dlpi_addr + segment.p_vaddr);
  }
  return nullptr;
}

bool needs(const dl_phdr_info& object, const FileTest& matches) {
  const ElfW(Dyn)* const entries = dynamic_section(object);
  if (!entries) return false;
  uintptr_t strings = 0;
  for (const auto* entry = entries; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
  }
  // The loader relocates this entry in place, unless the section is read-only.
  if (!holds(object, reinterpret_cast<void*>(strings))) strings += object.dlpi_addr;
  for (const auto* entry = entries; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_NEEDED && matches(reinterpret_cast<const char*>(strings + entry->d_un.d_val)))
      return true;
  }
  return false;
}

}  // namespace

std::vector<Library> Library::named(const char* name) {
  std::vector<Library> found;
  each_object([&](const dl_phdr_info& object) {
    if (strstr(basename(object.dlpi_name), name)) found.push_back(library_of(object));
    return false;
  });
  return found;
}

std::optional<Library> Library::containing(const void* address) {
  std::optional<Library> found;
  each_object([&](const dl_phdr_info& object) {
    if (holds(object, address)) found = library_of(object);
    return found.has_value();
  });
  return found;
}

bool Library::pin() {
  if (!handle && !path.empty()) handle = dlopen(path.c_str(), RTLD_NOLOAD | RTLD_LAZY);
  return handle;
}

bool LibrarySet::add(const Library& library) {
  for (auto& entry : members_) {
    const void* known = nullptr;
    if (entry.compare_exchange_strong(known, library.segments)) return true;
    if (known == library.segments) break;
  }
  return false;
}

bool LibrarySet::has(const Library& library) const {
  return std::find(std::begin(members_), std::end(members_), library.segments) != std::end(members_);
}

bool Library::claim() const { return claimed_libraries.add(*this); }

bool Library::claimed() const { return claimed_libraries.has(*this); }

void Library::report(const char* name, Hooking hooking, bool late) const {
  publish_fact(Fact::kLibrary, {uint64_t(hooking), late}, {name, path});
}

bool depends_on(const void* address, const FileTest& matches) {
  bool depends = false;
  each_object([&](const dl_phdr_info& object) {
    if (!holds(object, address)) return false;
    depends = needs(object, matches);
    return true;
  });
  return depends;
}

}  // namespace rocprof_ts
