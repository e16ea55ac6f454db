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

DynamicSection dynamic_section(const dl_phdr_info& object) {
  return {object.dlpi_addr, object.dlpi_phdr, object.dlpi_phnum};
}

// Every copy of the tracer has roctx's functions, and the program itself cannot be opened apart from it.
bool is_library_with(const dl_phdr_info& object, const char* signature) {
  return signature && *object.dlpi_name && dynamic_section(object).defines(signature) &&
         !dynamic_section(object).defines("rocprof_ts_control_bytes");
}

}  // namespace

std::vector<Library> Library::named(const char* name, const char* signature) {
  std::vector<Library> found;
  each_object([&](const dl_phdr_info& object) {
    if (strstr(basename(object.dlpi_name), name) || is_library_with(object, signature))
      found.push_back(library_of(object));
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

std::optional<Library> Library::defining(const char* name) {
  std::optional<Library> found;
  each_object([&](const dl_phdr_info& object) {
    if (rocprof_ts::dynamic_section(object).defines(name)) found = library_of(object);
    return found.has_value();
  });
  return found;
}

std::vector<Library> Library::all_defining(const char* name) {
  std::vector<Library> found;
  each_object([&](const dl_phdr_info& object) {
    if (rocprof_ts::dynamic_section(object).defines(name)) found.push_back(library_of(object));
    return false;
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
  publish_fact(Fact::kLibrary, {uint64_t(hooking), late},
               {name, path.empty() ? program_invocation_name : path.c_str()});
}

bool Library::has_constant(std::string_view text) const {
  return std::any_of(segments, segments + segment_count, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & (PF_R | PF_W)) == PF_R &&
           memmem(reinterpret_cast<void*>(base + segment.p_vaddr), segment.p_filesz, text.data(),
                  text.size());
  });
}

void each_dynamic_section(const std::function<void(const DynamicSection&)>& visit) {
  each_object([&](const dl_phdr_info& object) { return visit(dynamic_section(object)), false; });
}

std::optional<DynamicSection> dynamic_section_of(const void* address) {
  std::optional<DynamicSection> found;
  each_object([&](const dl_phdr_info& object) {
    if (holds(object, address)) found.emplace(dynamic_section(object));
    return found.has_value();
  });
  return found;
}

}  // namespace rocprof_ts
