// What a loaded object tells the loader: what it needs, defines and imports. Reading it allocates nothing.
#pragma once

#include <link.h>

#include <functional>

namespace rocprof_ts {

constexpr uintptr_t kPageBytes = 4096;

using FileTest = std::function<bool(const char* file)>;

class DynamicSection {
 public:
  struct Extent {
    uintptr_t start, end;
    bool holds(uintptr_t address) const { return address >= start && address < end; }
  };

  DynamicSection(uintptr_t base, const ElfW(Phdr) * segments, size_t segment_count);

  uintptr_t base() const { return base_; }
  bool needs(const FileTest& matches) const;
  bool defines(const char* name) const { return find(name).start; }
  // Where the object has what it defines under that name. All 0 if it does not.
  Extent find(const char* name) const;
  // Null unless the object defines it.
  const ElfW(Sym) * symbol_named(const char* name) const;
  // The name of the exported function that starts at `address` or nearest before it. Empty if none does.
  const char* function_from(uintptr_t address) const;
  // Empty if it has none.
  const char* soname() const { return strings_ ? strings_ + values_[DT_SONAME] : ""; }

  // Has the object call what `choose` gives for an imported function, in place of what the loader found.
  // Null leaves a function as it is.
  void redirect_imports(const std::function<void*(const char* name)>& choose) const;
  // The same for every place that holds a symbol's address, be it the object's own symbol. `bound` is what
  // the place holds now.
  using Rebinding = std::function<void*(const ElfW(Sym) & symbol, const char* name, void* bound)>;
  void rebind(const Rebinding& choose) const;

 private:
  template <class Visit>
  void each_relocation(Visit visit) const;
  template <class T>
  const T* at(uintptr_t value) const;
  void bind(uint32_t symbol, void* function) const;
  void store(uintptr_t slot, void* function) const;

  const uintptr_t base_;
  const ElfW(Phdr) * sealed_ = nullptr;  // read-only once it is relocated
  const ElfW(Dyn) * entries_ = nullptr;
  uintptr_t values_[DT_NUM] = {};
  const char* strings_ = nullptr;
  const ElfW(Sym) * symbols_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
};

}  // namespace rocprof_ts
