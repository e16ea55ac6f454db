// A shared library loaded in this process.
#pragma once

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "protocol/records.h"
#include "tracer/discovery/dynamic_section.h"

namespace rocprof_ts {

class Library {
 public:
  // The loaded libraries whose file name holds `name`. Wheels add a hash to the names of their copies.
  // With a `signature`, also those of any name that define that function.
  static std::vector<Library> named(const char* name, const char* signature = nullptr);
  static std::optional<Library> containing(const void* address);
  // The first in the order of loading, which may be the program itself.
  static std::optional<Library> defining(const char* name);
  static std::vector<Library> all_defining(const char* name);

  // Opens the handle, which also keeps the library, and with it our patches, from being unloaded.
  // Waits if another thread is still loading it.
  bool pin();

  // Looks in the library and its dependencies, which the tracer is never among.
  template <class Function = void>
  Function* symbol(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle, name));
  }

  DynamicSection dynamic_section() const { return {base, segments, segment_count}; }
  bool has_constant(std::string_view text) const;

  // True for the first caller only, so that no library is hooked twice.
  bool claim() const;
  bool claimed() const;

  // Tells the CLI how it was hooked, or why not. `late`: it may have been called before.
  void report(const char* name, Hooking hooking, bool late = false) const;

  std::string path;
  uintptr_t base;
  const ElfW(Phdr) * segments;
  size_t segment_count;
  void* handle = nullptr;
};

// Takes no lock, because callers may hold the loader's.
class LibrarySet {
 public:
  // False if it was there already, or if the set is full.
  bool add(const Library& library);
  bool has(const Library& library) const;

 private:
  std::atomic<const void*> members_[64];
};

// No object is unloaded meanwhile.
void each_dynamic_section(const std::function<void(const DynamicSection&)>& visit);

// Of the object that holds `address`. Allocates nothing.
std::optional<DynamicSection> dynamic_section_of(const void* address);

}  // namespace rocprof_ts
