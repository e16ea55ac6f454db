#include "tracer/mpi/mpi.h"

#include "tracer/mpi/hook.h"

namespace rocprof_ts::mpi {
namespace {

// Whether the run traces MPI. It asks without attaching, since otherwise a process that has only MPI is no
// part of the run.
bool is_wanted() {
  bool wanted = false;
  session::visit_control([&](Control& run) { wanted = run.modes[op::MPI_Init] & kHook; });
  return wanted;
}

Hooking hook(Library& library) {
  static bool has_one = false;
  if (has_one) return Hooking::kTooManyCopies;
  if (!recognize(library.dynamic_section())) return Hooking::kUnknownAbi;
  // An MPI that is linked into the program cannot be pinned, and the program calls it directly.
  if (!library.pin()) return Hooking::kNotInterposed;
  has_one = true;
  Interposer interposer(library);
  Hooks hooks(interposer);
  hook_lifetimes(hooks);
  hook_messages(hooks);
  hook_completions(hooks);
  hook_collectives(hooks);
  return interposer.apply() ? Hooking::kInterposed : Hooking::kNotInterposed;
}

}  // namespace

void Hooks::replace(const std::string& name, void* replacement, void*& original) {
  original = interposer_.add("P" + name, replacement);
  // In a build without weak symbols, MPI_x is a second copy of the code.
  if (original) interposer_.add(name, replacement);
}

void hook_loaded() {
  const KeepErrno keep_errno;
  const std::vector<Library> found = Library::all_defining(kSignature);
  if (found.empty() || !is_wanted() || !session::attach()) return;
  for (Library library : found) {
    if (library.claim()) library.report("MPI", hook(library));
  }
}

}  // namespace rocprof_ts::mpi
