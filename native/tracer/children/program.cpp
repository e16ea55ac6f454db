#include "tracer/children/program.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <optional>

#include "protocol/variables.h"
#include "tracer/children/notes.h"
#include "tracer/core/guest.h"

namespace rocprof_ts {
namespace {

const char* tracer_path;
environment::List own_arguments;

void remember_start(int, char** argv) {
  own_arguments = argv;
  Dl_info self;
  if (dladdr(&tracer_path, &self)) tracer_path = self.dli_fname;
}
// Link-time optimisation merges constructors into one, which passes no arguments on.
[[gnu::used, gnu::section(".init_array")]] void (*at_start)(int, char**) = remember_start;

// The file that exec would run. It is used through system calls, as other preloads wrap libc's.
class Executable {
 public:
  Executable(int folder, const char* file, Program::Lookup lookup) {
    if (!*file) {
      char link[32] = "/proc/self/fd/";
      std::to_chars(strchr(link, '\0'), std::end(link), folder);
      take(AT_FDCWD, link);
    } else if (lookup == Program::kAsGiven || strchr(file, '/')) {
      take(folder, file);
    } else {
      search(file);
    }
  }
  Executable(const Executable&) = delete;
  ~Executable() {
    if (fd_ >= 0) syscall(SYS_close, fd_);
  }

  // What in the file keeps the loader from preloading.
  std::optional<Obstacle> obstacle() const {
    if (is_privileged()) return Obstacle::kPrivileged;
    Elf64_Ehdr header;
    if (!read(header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) return {};
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64) return Obstacle::kForeign;
    Elf64_Phdr segment;
    for (size_t index = 0; index < header.e_phnum; index++) {
      if (!read(segment, header.e_phoff + index * sizeof segment)) return {};
      if (segment.p_type != PT_INTERP) continue;
      // musl's loader would end the program over the tracer's symbols.
      constexpr char kMusl[] = "/lib/ld-musl";
      char loader[sizeof kMusl - 1];
      if (read(loader, segment.p_offset) && !memcmp(loader, kMusl, sizeof loader)) return Obstacle::kForeign;
      return {};
    }
    return Obstacle::kStatic;
  }

  void report(Obstacle obstacle, const char* name) const {
    if (fd_ < 0) return;
    for (const char* runs : {kCollectorVariable, kOuterRunsVariable})
      send_note(environment::launched_with(runs), obstacle, name, fd_);
  }

 private:
  bool take(int folder, const char* path) {
    if (syscall(SYS_newfstatat, folder, path, &status_, 0) != 0 || !S_ISREG(status_.st_mode) ||
        syscall(SYS_faccessat, folder, path, X_OK) != 0) {
      status_ = {};
      return false;
    }
    fd_ = int(syscall(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    return true;
  }

  void search(const char* file) {
    const char* folders = getenv("PATH");
    if (!folders) folders = "/bin:/usr/bin";
    const size_t name_bytes = strlen(file) + 1;
    const size_t room = std::min<size_t>(strlen(folders) + 1 + name_bytes, PATH_MAX);
    char* path = static_cast<char*>(alloca(room));
    for (const char* end;; folders = end + 1) {
      end = strchrnul(folders, ':');
      if (size_t(end - folders) + 1 + name_bytes <= room) {
        char* name = std::copy(folders, end, path);
        if (name > path) *name++ = '/';
        memcpy(name, file, name_bytes);
        if (take(AT_FDCWD, path)) return;
      }
      if (!*end) return;
    }
  }

  // As the kernel decides on AT_SECURE.
  bool is_privileged() const {
    const uid_t user = getuid();
    if (user != geteuid() || getgid() != getegid()) return true;
    const bool gains = (status_.st_mode & S_ISUID && status_.st_uid != user) ||
                       (status_.st_mode & S_ISGID && status_.st_gid != getgid()) ||
                       (user != 0 && fgetxattr(fd_, "security.capability", nullptr, 0) > 0);
    return gains && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
  }

  template <class T>
  bool read(T& value, uint64_t offset) const {
    return syscall(SYS_pread64, fd_, &value, sizeof value, offset) == sizeof value;
  }

  int fd_ = -1;
  struct stat status_{};
};

// Nothing that such a program starts is traced either. Its arguments may tell what that is, as sudo's do.
void report_named_programs(environment::List arguments, Obstacle obstacle) {
  constexpr char kBetweenWords[] = " \t\n;&|()'\"";
  constexpr int kMaxWords = 256;
  int words = 0;
  for (size_t index = 1; arguments && arguments[0] && arguments[index]; index++) {
    for (const char* at = arguments[index]; *(at += strspn(at, kBetweenWords));) {
      if (++words > kMaxWords) return;
      const size_t length = strcspn(at, kBetweenWords);
      char word[512] = {};
      memcpy(word, at, std::min(length, sizeof word - 1));
      Executable(AT_FDCWD, word, Program::kOnPath).report(obstacle, word);
      at += length;
    }
  }
}

}  // namespace

void report_isolation() {
  const KeepErrno keep_errno;
  if (environment::is_of_this_run(environ)) report_named_programs(own_arguments, Obstacle::kIsolated);
}

// libc's is only the system call, which core/endings.cpp watches.
EXPORT int unshare(int flags) noexcept { return int(syscall(SYS_unshare, flags)); }

bool Program::examine() const {
  if (!file) return true;
  const KeepErrno keep_errno;
  const Executable executable(folder, file, lookup);
  // After a change of user or of root folder, the tracer's library may be out of reach.
  const bool is_readable = !tracer_path || syscall(SYS_access, tracer_path, R_OK) == 0;
  const std::optional<Obstacle> obstacle = is_readable ? executable.obstacle() : Obstacle::kTracerUnreadable;
  if (!obstacle) return true;
  executable.report(*obstacle, *file ? file : "a program");
  if (obstacle == Obstacle::kPrivileged || !is_readable) report_named_programs(arguments, *obstacle);
  // A static program hands its variables on to its children.
  return is_readable && obstacle != Obstacle::kForeign;
}

}  // namespace rocprof_ts
