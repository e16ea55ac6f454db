#include "tracer/stacks/memory.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace rocprof_ts::stacks {
namespace {

constexpr uintptr_t kPageBytes = 4096, kWordBytes = 8;

// The main thread's stack is mapped only as far as it has grown. With no limit on its size, the heap can lie
// between `limit` and `mapped`.
struct OwnStack {
  uintptr_t limit, mapped, top;
};
THREAD_LOCAL OwnStack own;

uintptr_t page_of(uintptr_t address) { return address & -kPageBytes; }

bool is_on_own_stack(uintptr_t address) {
  if (address < own.limit || address >= own.top || own.top - address < kWordBytes) return false;
  if (address >= own.mapped) return true;
  const KeepErrno keep_errno;
  const uintptr_t page = page_of(address);
  // msync fails on a range with a hole. libc's would be a cancellation point.
  if (syscall(SYS_msync, page, own.mapped - page, MS_ASYNC) != 0) return false;
  own.mapped = page;
  return true;
}

}  // namespace

bool is_readable(uintptr_t address, size_t bytes) {
  if (address + bytes < address) return false;
  const KeepErrno keep_errno;
  for (uintptr_t page = page_of(address); page < address + bytes; page += kPageBytes) {
    // With no waiter to wake or move, this only compares a word.
    if (syscall(SYS_futex, page, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, page, 0) < 0 && errno != EAGAIN)
      return false;
  }
  return true;
}

void find_own_stack() {
  pthread_attr_t attributes;
  if (own.top || pthread_getattr_np(pthread_self(), &attributes) != 0) return;
  void* lowest;
  size_t bytes;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  own = {uintptr_t(lowest), uintptr_t(lowest) + bytes, uintptr_t(lowest) + bytes};
}

[[gnu::noinline]] StackMemory::Window StackMemory::window_around(uintptr_t address) {
  const auto between = [](uintptr_t first, uintptr_t end) {
    return Window{first, end - first - kWordBytes + 1};
  };
  if (is_on_own_stack(address)) return between(own.mapped, own.top);
  if (!is_readable(address, kWordBytes)) return {};
  return between(page_of(address), page_of(address + kWordBytes - 1) + kPageBytes);
}

}  // namespace rocprof_ts::stacks
