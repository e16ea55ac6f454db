// Hooks on exit and exec. Without these hooks, a worker that ends by _exit, as Python's do, could not be told
// from one that was killed.
#include <alloca.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdlib>

#include "tracer/children/program.h"
#include "tracer/core/guest.h"
#include "tracer/core/mutex.h"
#include "tracer/core/process.h"

namespace rocprof_ts {
namespace {

using environment::List;

enum Way { kOrdinaryExit, kExit, kCExit, kQuickExit, kExecve, kExecvpe, kFexecve, kExecveat, kWays };
constexpr const char* kNames[kWays] = {"exit",   "_exit",   "_Exit",   "quick_exit",
                                       "execve", "execvpe", "fexecve", "execveat"};

void* real_function(int way) {
  static void* found[kWays];
  return found[way] ? found[way] : found[way] = dlsym(RTLD_NEXT, kNames[way]);
}

// Looks them up at start: they are called from signal handlers and after vfork, where dlsym is not safe.
[[gnu::constructor]] void find_real_functions() {
  for (int way = 0; way < kWays; way++) real_function(way);
}

[[noreturn]] void leave(Way way, int status) {
  // Exit handlers may yet crash, so the last of them says goodbye. Locks are needed from the first.
  if (way != kOrdinaryExit) process::say_goodbye(Leaving::kExit, status);
  if (process::is_followed()) Mutex::expect_exit();
  reinterpret_cast<void (*)(int)>(real_function(way))(status);
  __builtin_unreachable();
}

template <class... Arguments>
int call_real(Way way, Arguments... arguments) {
  const auto real = reinterpret_cast<int (*)(Arguments...)>(real_function(way));
  if (!real) return errno = ENOSYS, -1;  // execveat came with glibc 2.34
  return real(arguments...);
}

int replace_with_file(const Program& program, List given) {
  const Way way = program.lookup == Program::kOnPath ? kExecvpe : kExecve;
  return replace(program, given,
                 [&](List variables) { return call_real(way, program.file, program.arguments, variables); });
}

// The execl family. After vfork, only the stack is ours to use.
int replace_with_list(Program program, bool has_variables, const char* first, va_list rest) {
  va_list counted;
  va_copy(counted, rest);
  size_t count = 1;
  while (va_arg(counted, char*)) count++;
  va_end(counted);
  auto** argv = static_cast<const char**>(alloca((count + 1) * sizeof(char*)));
  argv[0] = first;
  for (size_t index = 1; index <= count; index++) argv[index] = va_arg(rest, char*);
  program.arguments = const_cast<List>(argv);
  return replace_with_file(program, has_variables ? va_arg(rest, char**) : environ);
}

}  // namespace

EXPORT void exit(int status) noexcept { leave(kOrdinaryExit, status); }
EXPORT void _exit(int status) { leave(kExit, status); }
EXPORT void _Exit(int status) noexcept { leave(kCExit, status); }
EXPORT void quick_exit(int status) noexcept { leave(kQuickExit, status); }

EXPORT int execv(const char* path, List argv) noexcept { return replace_with_file({path, argv}, environ); }
EXPORT int execvp(const char* file, List argv) noexcept {
  return replace_with_file({file, argv, Program::kOnPath}, environ);
}
EXPORT int execve(const char* path, List argv, List envp) noexcept {
  return replace_with_file({path, argv}, envp);
}
EXPORT int execvpe(const char* file, List argv, List envp) noexcept {
  return replace_with_file({file, argv, Program::kOnPath}, envp);
}
EXPORT int fexecve(int fd, List argv, List envp) noexcept {
  return replace({"", argv, Program::kAsGiven, fd}, envp,
                 [&](List variables) { return call_real(kFexecve, fd, argv, variables); });
}
EXPORT int execveat(int folder, const char* path, List argv, List envp, int flags) noexcept {
  return replace({path, argv, Program::kAsGiven, folder}, envp,
                 [&](List variables) { return call_real(kExecveat, folder, path, argv, variables, flags); });
}

#define EXEC_WITH_LIST(name, lookup, has_variables)                                            \
  EXPORT int name(const char* file, const char* first, ...) noexcept {                         \
    va_list rest;                                                                              \
    va_start(rest, first);                                                                     \
    const int result = replace_with_list({file, nullptr, lookup}, has_variables, first, rest); \
    va_end(rest);                                                                              \
    return result;                                                                             \
  }
EXEC_WITH_LIST(execl, Program::kAsGiven, false)
EXEC_WITH_LIST(execlp, Program::kOnPath, false)
EXEC_WITH_LIST(execle, Program::kAsGiven, true)

}  // namespace rocprof_ts
