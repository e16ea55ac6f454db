// All but enrol() must be safe in a signal handler, and work in a process that traces nothing.
#include "tracer/core/endings.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <charconv>
#include <cstdlib>

#include "protocol/capture_file.h"
#include "tracer/children/program.h"
#include "tracer/core/process.h"
#include "tracer/core/session.h"

namespace rocprof_ts::endings {
namespace {

enum Function { kKill, kSigqueue, kRaise, kWait4, kWaitid, kSyscall, kFunctions };
constexpr const char* kNames[kFunctions] = {"kill", "sigqueue", "raise", "wait4", "waitid", "syscall"};
void* found[kFunctions];

// Older headers lack it.
constexpr long kPidfdSendSignal = 424;
constexpr unsigned kPidfdToGroup = 4;

template <class Result = int, class... Arguments>
Result call_real(Function function, Arguments... arguments) {
  if (UNLIKELY(!found[function])) found[function] = dlsym(RTLD_NEXT, kNames[function]);
  return reinterpret_cast<Result (*)(Arguments...)>(found[function])(arguments...);
}

// Looks them up at start, as dlsym is not safe in a signal handler.
[[gnu::constructor]] void find_real_functions() {
  for (int function = 0; function < kFunctions; function++)
    found[function] = dlsym(RTLD_NEXT, kNames[function]);
}

// A file of "Name:\tvalue" lines under /proc.
class ProcFields {
 public:
  ProcFields(const char* before, int number, const char* after) {
    char* digits = stpcpy(text_, before);
    strcpy(std::to_chars(digits, digits + 16, number).ptr, after);
    const int fd = open(text_, O_RDONLY | O_CLOEXEC);
    text_[std::max<ssize_t>(0, fd < 0 ? 0 : read(fd, text_, sizeof text_ - 1))] = '\0';
    if (fd >= 0) close(fd);
  }

  // Null if there is none.
  const char* value(const char* name) const {
    const char* line = strstr(text_, name);
    return line ? line + strlen(name) : nullptr;
  }

 private:
  char text_[2048];
};

// A handler that ends its process by sending the signal again still has it blocked.
bool would_die_of(pid_t pid, int signal, bool is_self) {
  const ProcFields status("/proc/", pid, "/status");
  const auto lacks = [&](const char* set) {
    const char* bits = status.value(set);
    return bits && !(strtoull(bits, nullptr, 16) >> (signal - 1) & 1);
  };
  // The first process of a PID namespace dies of none of them.
  return pid != 1 && !status.value("\nState:\tZ") && lacks("\nSigCgt:") && lacks("\nSigIgn:") &&
         (is_self || lacks("\nSigBlk:"));
}

template <class Matches, class Note>
void note_where(Matches matches, Note note) {
  session::visit_control([&](Control& run) {
    for (EndingSlot& slot : run.endings) {
      if (slot.process && !slot.reaped && matches(pid_t(slot.pid)) &&
          slot.pid_namespace == own_pid_namespace())
        note(slot);
    }
  });
}

// `target` is as for kill.
void note_request(pid_t target, int signal) {
  const pid_t group = target == 0 ? getpgrp() : -target;
  const auto is_reached = [&](pid_t pid) {
    const bool is_meant = target > 0 ? pid == target : target == -1 ? pid != getpid() : getpgid(pid) == group;
    return is_meant && call_real(kKill, pid, 0) == 0;
  };
  // A signal to oneself is no request to stop: a handler of Ctrl-C ends that way too.
  const bool is_self = target == getpid();
  note_where(is_reached, [&](EndingSlot& slot) {
    // A launcher kills all ranks when one dies. The rank that died has no memory left by then, which tells it
    // from the others.
    if (signal == SIGKILL && !ProcFields("/proc/", int(slot.pid), "/status").value("\nVmSize:")) return;
    if (!is_self) slot.requests |= 1u << signal;
    if (!slot.fatal_signal && would_die_of(pid_t(slot.pid), signal, is_self))
      slot.fatal_signal = uint32_t(signal);
  });
}

bool asks_to_stop(int signal) { return signal == SIGTERM || signal == SIGINT || signal == SIGHUP; }

template <class Send>
auto send(pid_t target, int signal, Send real) {
  // Noted before sending, since the signal may end the sender too.
  if (asks_to_stop(signal) || signal == SIGKILL) note_request(target, signal);
  if (!asks_to_stop(signal)) return real();
  const auto result = real();
  // Noted again after sending, for a process that began to trace meanwhile.
  const auto is_new = [&](pid_t pid) {
    return pid != getpid() && (pid == target || getpgid(pid) == -target);
  };
  if (result == 0) note_where(is_new, [&](EndingSlot& slot) { slot.requests |= 1u << signal; });
  return result;
}

// The target of a pidfd, as kill would name it, or 0.
pid_t target_of_pidfd(int fd, unsigned flags) {
  const KeepErrno keep_errno;
  const ProcFields fields("/proc/self/fdinfo/", fd, "");
  const char* text = fields.value("\nPid:");
  const pid_t pid = text ? std::max(0, atoi(text)) : 0;
  return flags & kPidfdToGroup ? -pid : pid;
}

void note_reaped(pid_t child, int status) {
  if (child <= 0 || !(WIFEXITED(status) || WIFSIGNALED(status))) return;
  note_where([&](pid_t pid) { return pid == child; },
             [&](EndingSlot& slot) { slot.reaped = kReaped | uint32_t(status); });
}

pid_t reap(pid_t which, int* status, int options, rusage* usage) {
  int own;
  if (!status) status = &own;
  const pid_t child = call_real(kWait4, which, status, options, usage);
  if (child > 0) note_reaped(child, *status);
  return child;
}

RARE long watched_syscall(long number, long a, long b, long c, long d, long e, long f) {
  using environment::List;
  const auto real = [&] { return call_real<long>(kSyscall, number, a, b, c, d, e, f); };
  switch (number) {
    case SYS_exit_group:
      process::say_goodbye(Leaving::kExit, int(a));
      return real();
    case SYS_execve:
      return replace({reinterpret_cast<char*>(a), List(b)}, List(c),
                     [&](List variables) { return call_real<long>(kSyscall, number, a, b, variables); });
    case SYS_execveat:
      return replace(
          {reinterpret_cast<char*>(b), List(c), Program::kAsGiven, int(a)}, List(d),
          [&](List variables) { return call_real<long>(kSyscall, number, a, b, c, variables, e); });
    case SYS_clone:
    case SYS_unshare:
      report_isolation();
      return real();
    case SYS_kill:
      return send(pid_t(a), int(b), real);
    case SYS_tgkill:
      return pid_t(a) > 0 ? send(pid_t(a), int(c), real) : real();
    default:
      const pid_t target = asks_to_stop(int(b)) ? target_of_pidfd(int(a), unsigned(d)) : 0;
      return target ? send(target, int(b), real) : real();
  }
}

// An allocator or a sanitizer can call syscall while it sets itself up, when dlsym cannot be used yet.
UNSANITIZED RARE long bare_syscall(long number, long a, long b, long c, long d, long e, long f) {
  register long r10 asm("r10") = d, r8 asm("r8") = e, r9 asm("r9") = f;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return number < 0 && number > -4096 ? errno = int(-number), -1 : number;
}

}  // namespace

void enrol(uint32_t process) {
  Endings& endings = session::control->endings;
  const auto pid = uint32_t(getpid());
  for (uint32_t index = 0; index < kMaxRings; index++) {
    EndingSlot& slot = endings.slots[index];
    if (uint32_t none = 0; slot.pid || !slot.pid.compare_exchange_strong(none, pid)) continue;
    for (uint32_t used = endings.used; used <= index && !endings.used.compare_exchange_weak(used, index + 1);)
      continue;
    slot.pid_namespace = own_pid_namespace();
    slot.process = process;
    return;
  }
}

// With libc's fixed number of arguments, this ends in a jump.
EXPORT long any_syscall(long, long, long, long, long, long, long) asm("syscall");
UNSANITIZED long any_syscall(long number, long a, long b, long c, long d, long e, long f) {
  const auto real = reinterpret_cast<decltype(&any_syscall)>(found[kSyscall]);
  if (UNLIKELY(!real)) return bare_syscall(number, a, b, c, d, e, f);
  const bool is_watched = number == SYS_exit_group || number == SYS_kill || number == SYS_tgkill ||
                          number == kPidfdSendSignal || number == SYS_execve || number == SYS_execveat ||
                          ((number == SYS_clone || number == SYS_unshare) && isolates(a));
  return (is_watched ? watched_syscall : real)(number, a, b, c, d, e, f);
}

EXPORT int kill(pid_t target, int signal) noexcept {
  return send(target, signal, [&] { return call_real(kKill, target, signal); });
}
EXPORT int killpg(pid_t group, int signal) noexcept {
  return group < 0 ? errno = EINVAL, -1 : kill(-group, signal);
}
EXPORT int sigqueue(pid_t pid, int signal, sigval value) noexcept {
  const auto real = [&] { return call_real(kSigqueue, pid, signal, value); };
  return pid > 0 ? send(pid, signal, real) : real();
}
EXPORT int raise(int signal) noexcept {
  return send(getpid(), signal, [&] { return call_real(kRaise, signal); });
}
EXPORT int tgkill(pid_t pid, pid_t thread, int signal) {
  return int(watched_syscall(SYS_tgkill, pid, thread, signal, 0, 0, 0));
}
EXPORT int pidfd_send_signal(int fd, int signal, siginfo_t* info, unsigned flags) {
  return int(watched_syscall(kPidfdSendSignal, fd, signal, long(info), flags, 0, 0));
}

EXPORT pid_t wait(int* status) { return reap(-1, status, 0, nullptr); }
EXPORT pid_t waitpid(pid_t which, int* status, int options) { return reap(which, status, options, nullptr); }
EXPORT pid_t wait3(int* status, int options, rusage* usage) noexcept {
  return reap(-1, status, options, usage);
}
EXPORT pid_t wait4(pid_t which, int* status, int options, rusage* usage) noexcept {
  return reap(which, status, options, usage);
}
EXPORT int waitid(idtype_t type, id_t which, siginfo_t* info, int options) {
  siginfo_t own;
  if (!info) info = &own;
  const int result = call_real(kWaitid, type, which, info, options);
  if (result != 0) return result;
  if (info->si_code == CLD_EXITED) note_reaped(info->si_pid, W_EXITCODE(info->si_status & 0xff, 0));
  if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED) note_reaped(info->si_pid, info->si_status);
  return result;
}

}  // namespace rocprof_ts::endings
