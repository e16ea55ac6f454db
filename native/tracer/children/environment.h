// The run's variables, as this process was started with them, and how a child that lacks them gets them back.
// Nothing here allocates or locks, since exec is called after vfork and in signal handlers.
#pragma once

#include <alloca.h>

#include <cstddef>
#include <string_view>

namespace rocprof_ts::environment {

using List = char* const*;

// What the launcher set `name` to, whatever the program has done to its environment since. Empty if nothing.
std::string_view launched_with(std::string_view name);

// Whether this process was started with kUntracedVariable.
bool is_left_out();

// False for a child that is left out, that is another run's, or that is the Node.js of a rocprof-ts.
bool is_of_this_run(List variables);

struct Room {
  size_t entries, bytes;  // no bytes if nothing is missing
};
Room room_to_restore(List variables);
List restore(List variables, char** entries, char* bytes);

// Calls `use` with `variables` and whatever they lack.
template <class Use>
auto with_restored(List variables, Use use) {
  const Room room = room_to_restore(variables);
  if (!room.bytes) return use(variables);
  auto** entries = static_cast<char**>(alloca(room.entries * sizeof(char*)));
  auto* bytes = static_cast<char*>(alloca(room.bytes));
  return use(restore(variables, entries, bytes));
}

}  // namespace rocprof_ts::environment
