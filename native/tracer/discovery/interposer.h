// Replaces functions that a library exports, for everyone but the library itself. Its table of symbols is
// changed, so the loader gives the replacement to whoever is bound later or asks dlsym, in whatever scope. A
// preloaded tool that defines the same name still comes first, and reaches the replacement when it calls on.
#pragma once

#include "tracer/discovery/library.h"

namespace rocprof_ts {

class Interposer {
 public:
  explicit Interposer(const Library& library) : library_(library) {}

  // Returns the library's function, or null if it has none of that name.
  void* add(const std::string& name, void* replacement);
  // False if the system does not let us write to the table. Then nothing has changed.
  bool apply();

 private:
  struct Replaced {
    ElfW(Sym) * symbol;
    void *original, *replacement;
  };

  void bind_library_to_itself() const;
  void rebind(const DynamicSection& object) const;

  const Library& library_;
  std::vector<Replaced> replaced_;
};

}  // namespace rocprof_ts
