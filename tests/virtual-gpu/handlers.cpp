#include "handlers.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <utility>

namespace vgpu {
namespace {

// A handler may never return.
constexpr int kNapUs = 1000, kMostNaps = 2000;
// ROCr 7.2's thread may spin through its wait and never sleep. After this many passes it has run what was
// due.
constexpr uint64_t kEnoughPasses = 100;

std::atomic<int> busy_threads{0};
std::atomic<uint64_t> passes{0};
thread_local Busy* handler_thread = nullptr;

void* run_watched(void* data) {
  const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(data));
  Busy busy;
  busy.set(true);
  handler_thread = &busy;
  return start->routine(start->argument);
}

// This takes no lock, since a signal handler may exit. As a destructor it runs after the program's own exit
// handlers, which wait for its last work, and before those of a HIP that the program is linked to.
[[gnu::destructor]] void await_handlers() {
  static int naps = 0;
  const uint64_t enough = passes + kEnoughPasses;
  while (busy_threads > 0 && passes < enough && naps++ < kMostNaps) usleep(kNapUs);
}

}  // namespace

void Busy::set(bool is_busy) { busy_threads += is_busy - std::exchange(is_busy_, is_busy); }

ThreadStart watched(ThreadStart start) {
  // dladdr would wait for the loader's lock, which the program may hold until this thread has run.
  dl_find_object owner;
  const bool is_rocr = _dl_find_object(reinterpret_cast<void*>(start.routine), &owner) == 0 &&
                       strstr(owner.dlfo_link_map->l_name, "libhsa-runtime64");
  return is_rocr ? ThreadStart{run_watched, new ThreadStart(start)} : start;
}

Busy* this_handler_thread() { return handler_thread; }

void count_pass() { passes += handler_thread != nullptr; }

void await_handlers_at_exit() {
  pthread_atfork(nullptr, nullptr, [] { busy_threads = 0; });
  atexit(await_handlers);  // a HIP from dlopen ends before any destructor
}

}  // namespace vgpu
