// The ways to start a child in which libc calls exec by itself, past the hooks of core/leaving.cpp.
#include <dlfcn.h>
#include <spawn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tracer/children/program.h"
#include "tracer/core/guest.h"

namespace rocprof_ts {
namespace {

using environment::List;

// Looks the function up by version: before glibc 2.36, dlsym gives the older one, which hands unknown files
// to the shell.
decltype(&posix_spawn) real_spawn(Program::Lookup lookup) {
  static void* found[2];
  if (!found[lookup])
    found[lookup] =
        dlvsym(RTLD_NEXT, lookup == Program::kOnPath ? "posix_spawnp" : "posix_spawn", "GLIBC_2.15");
  return reinterpret_cast<decltype(&posix_spawn)>(found[lookup]);
}

enum ShellFunction { kSystem, kPopen };

void* real_shell_function(ShellFunction function) {
  static void* found[2];
  if (!found[function]) found[function] = dlsym(RTLD_NEXT, function == kSystem ? "system" : "popen");
  return found[function];
}

// Looks them up at start, as dlsym is not safe in the child of a program with threads.
[[gnu::constructor]] void find_real_functions() {
  real_spawn(Program::kAsGiven), real_spawn(Program::kOnPath);
  real_shell_function(kSystem), real_shell_function(kPopen);
}

int spawn(pid_t* pid, const Program& program, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t* attributes, List given) {
  return program.start_with(given, [&](List variables) {
    return real_spawn(program.lookup)(pid, program.file, actions, attributes, program.arguments, variables);
  });
}

// Gives `put` the pieces of a command that sets what `given` lacks of `variables`, and runs `command`.
template <class Put>
void spell_restoring(List given, List variables, const char* command, Put put) {
  const auto put_quoted = [&](std::string_view text) {
    put(" '");
    for (const char& letter : text) put(letter == '\'' ? "'\\''" : std::string_view(&letter, 1));
    put("'");
  };
  put("export");
  for (; *variables; variables++) {
    if (!given || !*given || *given++ != *variables) put_quoted(*variables);
  }
  put("; exec /bin/sh -c");
  put_quoted(command);
  put(" sh");
}

// system and popen read `environ`, which other threads use too. So their shell sets what is missing, and
// becomes a shell that has the tracer. The command may be too long for the stack.
template <class Result, class... Rest>
Result through_shell(ShellFunction function, const char* command, Rest... rest) {
  const auto real = reinterpret_cast<Result (*)(const char*, Rest...)>(real_shell_function(function));
  if (!command) return real(command, rest...);
  const List given = environ;
  return Program{"/bin/sh", nullptr}.start_with(given, [&](List variables) {
    if (variables == given) return real(command, rest...);
    size_t bytes = 1;
    spell_restoring(given, variables, command, [&](std::string_view piece) { bytes += piece.size(); });
    void* room = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED) return real(command, rest...);
    char* at = static_cast<char*>(room);
    spell_restoring(given, variables, command,
                    [&](std::string_view piece) { at += piece.copy(at, piece.size()); });
    const Result result = real(static_cast<char*>(room), rest...);
    munmap(room, bytes);
    return result;
  });
}

}  // namespace

EXPORT int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                       const posix_spawnattr_t* attributes, List argv, List envp) {
  return spawn(pid, {path, argv}, actions, attributes, envp);
}
EXPORT int posix_spawnp(pid_t* pid, const char* file, const posix_spawn_file_actions_t* actions,
                        const posix_spawnattr_t* attributes, List argv, List envp) {
  return spawn(pid, {file, argv, Program::kOnPath}, actions, attributes, envp);
}

EXPORT int system(const char* command) { return through_shell<int>(kSystem, command); }
EXPORT FILE* popen(const char* command, const char* mode) {
  return through_shell<FILE*>(kPopen, command, mode);
}

}  // namespace rocprof_ts
