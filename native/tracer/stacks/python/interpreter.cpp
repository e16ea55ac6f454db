#include "tracer/stacks/python/interpreter.h"

#include <unwind.h>

#include <climits>
#include <cstdio>

#include "tracer/core/thread.h"
#include "tracer/stacks/loader.h"

namespace rocprof_ts::stacks::python {
namespace {

using Extent = DynamicSection::Extent;

constexpr const char* kLoop = "_PyEval_EvalFrameDefault";

struct Noted {
  std::atomic<bool> unknown_build;
};

// Each process looks at an unknown build once.
const Interpreter* note_unknown(const std::string& build) {
  if (!per_process<Noted>().unknown_build.exchange(true))
    publish_fact(Fact::kStackNote, {uint64_t(StackNote::kUnknownPython)}, {build});
  return nullptr;
}

// As in "3.12.1" or "3.14.0rc1".
std::string version_of(const DynamicSection& exports) {
  const char* text = reinterpret_cast<const char* (*)()>(exports.find("Py_GetVersion").start)();
  return {text, strcspn(text, " ")};
}

// The layout still changes between alphas and betas.
const Layout* layout_of(const std::string& version) {
  unsigned minor = 0;
  if (sscanf(version.c_str(), "3.%u", &minor) != 1 || version.find_first_of("ab") != version.npos)
    return nullptr;
  for (const Layout& layout : kLayouts) {
    if (layout.minor == minor) return &layout;
  }
  return nullptr;
}

// These builds have other layouts, and functions that the usual one lacks.
const char* variant_of(const DynamicSection& exports) {
  if (exports.defines("_Py_DecRefShared")) return " (free-threaded)";
  return exports.defines("_Py_NegativeRefcount") ? " (debug)" : "";
}

bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

// A program may have been started through the loader, or under another name.
bool is_named_python(const Library& library) {
  char program[PATH_MAX] = "";
  if (!library.path.empty()) return starts_with(basename(library.path.c_str()), "libpython");
  return starts_with(program_invocation_short_name, "python") ||
         (realpath("/proc/self/exe", program) && starts_with(basename(program), "python"));
}

const void* function_around(uintptr_t address) {
  return _Unwind_FindEnclosingFunction(reinterpret_cast<void*>(address + 1));
}

// Profile-guided builds move the rare paths of `function` into a part with no symbol. Hundreds of conditional
// jumps lead there, so their median does, though a few are other bytes that only look like one.
const void* cold_part(Extent function, Extent code) {
  constexpr uintptr_t kJumpBytes = 6, kFewestJumps = 16;
  std::vector<uintptr_t> targets;
  for (uintptr_t at = function.start; at + kJumpBytes <= function.end; at++) {
    const auto bytes = reinterpret_cast<Pointer>(at);
    if ((field<uint16_t>(bytes, 0) & 0xf0ff) != 0x800f) continue;
    const uintptr_t target = at + kJumpBytes + field<int32_t>(bytes, 2);
    if (code.holds(target) && !function.holds(target)) targets.push_back(target);
  }
  if (targets.size() < kFewestJumps) return nullptr;
  std::sort(targets.begin(), targets.end());
  return function_around(targets[targets.size() / 2]);
}

}  // namespace

Interpreter::Interpreter(const Library& library, const Layout& layout)
    : layout(layout), exports_(library.dynamic_section()), has_file_to_itself_(is_named_python(library)) {
  thread_state_ = reinterpret_cast<Pointer (*)()>(exports_.find("PyGILState_GetThisThreadState").start);
  const auto runtime = reinterpret_cast<Pointer>(exports_.find("_PyRuntime").start);
  finalizing_ = reinterpret_cast<const std::atomic<Pointer>*>(
      runtime + (layout.minor < 13 ? layout.finalizing : field<uint64_t>(runtime, layout.finalizing)));
  for (auto* segment = library.segments; segment < library.segments + library.segment_count; segment++) {
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) continue;
    if (!code_.start) code_.start = library.base + segment->p_vaddr;
    code_.end = library.base + segment->p_vaddr + segment->p_memsz;
  }
  loop_ = exports_.find(kLoop);
  cold_loop_ = cold_part(loop_, code_);
}

const Interpreter* Interpreter::find() {
  if (known() || per_process<Noted>().unknown_build) return known();
  // A search takes the loader's lock, so one that found nothing stands until the libraries change.
  static std::atomic<uint64_t> generation_without_python{0};
  const uint64_t generation = loader::generation;
  if (generation == generation_without_python) return nullptr;
  auto library = Library::defining("Py_GetVersion");
  if (!library) {
    if (Library::defining("pypy_main_startup")) return note_unknown("PyPy");
    generation_without_python = generation;
    return nullptr;
  }
  // Every later stack calls into it, so it must stay loaded.
  if (!library->path.empty() && !library->pin()) return nullptr;

  const DynamicSection exports = library->dynamic_section();
  const std::string version = version_of(exports), variant = variant_of(exports);
  const Layout* layout = layout_of(version);
  const bool exports_all = exports.defines(kLoop) && exports.defines("_PyRuntime") &&
                           exports.defines("PyGILState_GetThisThreadState");
  if (!layout || !variant.empty() || !exports_all) return note_unknown("Python " + version + variant);

  const Interpreter *none = nullptr, *found = new Interpreter(*library, *layout);
  if (!known_.compare_exchange_strong(none, found)) delete found;
  return known();
}

// Where Python is linked into other code, a function without a name is taken to belong with the one before
// it.
bool Interpreter::owns(uintptr_t address) const {
  if (!code_.holds(address)) return false;
  if (has_file_to_itself_ || evaluates(address)) return true;
  const char* name = exports_.function_from(address);
  return !*name || starts_with(name, "Py") || starts_with(name, "_Py");
}

bool Interpreter::evaluates(uintptr_t address) const {
  return loop_.holds(address) ||
         (cold_loop_ && code_.holds(address) && function_around(address) == cold_loop_);
}

}  // namespace rocprof_ts::stacks::python
