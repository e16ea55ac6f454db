// Becoming the OpenMP runtime's tool, and telling the user when that cannot be.
#include <strings.h>

#include <cstdlib>

#include "tracer/discovery/library.h"
#include "tracer/ompt/connection.h"
#include "tracer/ompt/events.h"

namespace rocprof_ts::ompt {
namespace {

constexpr char kStartTool[] = "ompt_start_tool";

// --ompt-trace sets this operation's mode, and -r and -s do not.
bool is_asked_for() {
  return session::attach() && (session::chosen_mode(op::omp_callback_functions) & kHook);
}

// Any tool slows libomp a little, so -r and -s leave alone a program that offloads nothing.
bool is_wanted() {
  if (is_asked_for()) return true;
  return (session::chosen_mode(op::omp_target_emi) & kHook) && !Library::named("libomptarget").empty();
}

// The definition that ours hides. Behind an RTLD_LOCAL plugin, it is the first in that plugin's scope.
StartTool* hidden_definition() {
  if (void* next = dlsym(RTLD_NEXT, kStartTool)) return reinterpret_cast<StartTool*>(next);
  for (const Library& library : Library::named("")) {
    void* handle = library.path.empty() ? nullptr : dlopen(library.path.c_str(), RTLD_NOLOAD | RTLD_LAZY);
    if (!handle) continue;
    void* found = dlsym(handle, "omp_get_thread_num") ? dlsym(handle, kStartTool) : nullptr;
    dlclose(handle);
    if (found) return reinterpret_cast<StartTool*>(found);
  }
  return nullptr;
}

// Where the runtime would look next: the user's list, then LLVM's race detector.
Tool* start_listed_tool(unsigned version, const char* runtime) {
  const char* listed = getenv("OMP_TOOL_LIBRARIES");
  std::string paths = std::string(listed ? listed : "") + ":libarcher.so";
  char* rest = paths.data();
  while (const char* path = strsep(&rest, ":")) {
    void* handle = *path ? dlopen(path, RTLD_LAZY) : nullptr;
    if (!handle) continue;
    const auto start = reinterpret_cast<StartTool*>(dlsym(handle, kStartTool));
    if (Tool* tool = start ? start(version, runtime) : nullptr) return tool;
    dlclose(handle);
  }
  return nullptr;
}

Tool* start_tool(unsigned version, const char* runtime) {
  // A tool that looks for the next one may come back to us.
  static THREAD_LOCAL bool starting = false;
  if (starting) return nullptr;
  const Raised raised(starting);
  const KeepErrno keep_errno;
  StartTool* hidden = hidden_definition();
  Tool* tool = hidden ? hidden(version, runtime) : nullptr;
  if (is_wanted()) tool = tool_in_front_of(tool ? tool : start_listed_tool(version, runtime));
  dlerror();
  return tool;
}

bool is_displaced() {
  const char* setting = getenv("OMP_TOOL");
  if (setting && strcasecmp(setting, "disabled") == 0) return true;
  const auto first = Library::containing(dlsym(RTLD_DEFAULT, kStartTool));
  return first && first->base != Library::containing(kStartTool)->base;
}

// LLVM's can stand in for GCC's, under its name or preloaded.
bool has_ompt(Library& runtime) {
  return (runtime.pin() && runtime.symbol("__kmpc_fork_call")) || dlsym(RTLD_DEFAULT, "__kmpc_fork_call");
}

// A runtime that does not start us says nothing, so we look: at the start, and again for those loaded later.
[[gnu::constructor, gnu::destructor]] void report_untraceable_runtimes() {
  const KeepErrno keep_errno;
  for (const char* name : {"libgomp", "libomp.", "libomp-", "libiomp5"}) {
    for (Library& runtime : Library::named(name)) {
      if (!is_asked_for() || !runtime.claim()) continue;
      if (!has_ompt(runtime))
        runtime.report("OpenMP", Hooking::kNoOmpt);
      else if (is_displaced())
        runtime.report("OpenMP", Hooking::kOtherTool);
      dlerror();
    }
  }
}

[[gnu::destructor]] void report_unconnected_offloading() {
  const KeepErrno keep_errno;
  for (const Library& offloading : Library::named("libomptarget.so")) {
    if (is_asked_for() && wants(op::omp_target_emi) && !offloading_connected)
      offloading.report("OpenMP", Hooking::kNoLibomp);
  }
}

}  // namespace

EXPORT Tool* ompt_start_tool(unsigned version, const char* runtime) { return start_tool(version, runtime); }

}  // namespace rocprof_ts::ompt
