#include "tracer/discovery/initialization.h"

#include <climits>
#include <cstdlib>

#include "generated/operations.h"
#include "tracer/api/event.h"

namespace rocprof_ts::initialization {
namespace {

LibrarySet reported;
std::atomic<uint32_t> instances[op::RUNTIME_INITIALIZATION_ROCJPEG - op::RUNTIME_INITIALIZATION_NONE + 1];

std::string spelled(uint32_t version) {
  using std::to_string;
  return to_string(version / 10000) + "." + to_string(version / 100 % 100) + "." + to_string(version % 100);
}

// The loader knows a library by its soname, a link to the file that has the whole version.
std::string version_in_file_name(const Library& library) {
  char path[PATH_MAX];
  const char* suffix = realpath(library.path.c_str(), path) ? strstr(basename(path), ".so.") : nullptr;
  return suffix ? suffix + strlen(".so.") : "";
}

}  // namespace

void report(Operation runtime, const Library& library, uint32_t version) {
  if (!session::attach() || !(session::mode(runtime) & kHook)) return;
  const std::string text = version ? spelled(version) : version_in_file_name(library);
  publish_event(runtime, Text{library.path.c_str()}, Text{text.c_str()},
                instances[runtime - op::RUNTIME_INITIALIZATION_NONE]++);
}

void report_once(Operation runtime, const Library& library, uint32_t version) {
  if (reported.add(library)) report(runtime, library, version);
}

}  // namespace rocprof_ts::initialization
