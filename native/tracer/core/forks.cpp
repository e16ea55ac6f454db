#include "tracer/core/forks.h"

#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/core/thread.h"
#include "tracer/roctx/markers.h"

namespace rocprof_ts::forks {
namespace {

enum Renewal : uint8_t { kDue = 0, kUnderWay = 1, kDone = 2 };

bool is_followed = false;

// Gives a forked child its own state. Whichever of its threads comes first does that.
void renew_process() {
  if (page.renewal == kDone) return;
  // A handler that made a traced call would wait for the thread that it interrupted.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  if (uint8_t due = kDue; page.renewal.compare_exchange_strong(due, kUnderWay)) {
    PerProcess::forget_all();
    fork_generation++;
    process::begin();
    session::gate.inherit();
    page.renewal = kDone;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  while (page.renewal != kDone) sched_yield();
}

void open_gate() {
  page.settled = 1;
  session::gate.change([](GateCounts&) {});
}

// What the kernel does from Linux 4.14 on.
void wipe() {
  page.settled = 0;
  page.renewal = kDue;
}

}  // namespace

WipedPage page;

// Called by settle.S.
extern "C" [[gnu::used]] void settle() {
  if (!is_followed) {
    page.settled = 1;
    return;
  }
  const KeepErrno keep_errno;
  renew_process();
  // The thread that forked is the child's first.
  if (syscall(SYS_gettid) != getpid()) return;
  Thread::abandon_parent();
  markers::state.plain_thread = nullptr;
  open_gate();
}

void follow() {
  if (madvise(&page, sizeof page, MADV_WIPEONFORK) != 0) pthread_atfork(nullptr, nullptr, wipe);
  // After a plain fork we notice at once, since the fork may have come from inside a traced call.
  pthread_atfork(nullptr, nullptr, notice);
  page.renewal = kDone;
  is_followed = true;
  open_gate();
}

}  // namespace rocprof_ts::forks
