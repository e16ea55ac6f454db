// Noticing the libraries that we trace, whenever and however the program loads them.
#pragma once

#include "tracer/api/table.h"
#include "tracer/discovery/library.h"

namespace rocprof_ts {

enum class Moment {
  kBeforeUse,     // the program is about to call a traced library
  kRuntimeStart,  // HSA is starting: the last chance, and calls may have been made already
};

// One sort of traced library.
struct Traceable {
  const char* file;           // part of its file name
  const char* signature;      // a function that no other library has, to know a copy of any name
  const char* symbol_prefix;  // of its functions
  const char* handshake_name;
  Operation initialization;
  // Hooks a loaded copy, if now is the time. Called until the copy is claimed.
  void (*hook)(Library& library, Moment moment);
  // Takes the tables of a register handshake, if `name` is one of its own. Null if it has none.
  void (*take_tables)(const char* name, DispatchTable** tables, uint64_t count, Library& library);
  // Whether hooking calls into the library, so that its constructors must have run by then.
  bool needs_constructors = false;
};

// Hooks whatever is loaded and not hooked yet. Does nothing more in a process that has no such library.
void discover(Moment moment);

// Whether HSA has begun to start, after which no profiler can be set up any more.
bool runtime_has_started();

// The function by which AMD's own builds offer their tables to tools.
constexpr char kHandshake[] = "rocprofiler_register_library_api_table";

}  // namespace rocprof_ts
