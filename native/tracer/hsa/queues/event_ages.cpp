#include "tracer/hsa/queues/event_ages.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "tracer/core/guest.h"
#include "tracer/hsa/runtime.h"

namespace rocprof_ts::hsa::event_ages {
namespace {

// The driver's kfd_event_data, for a signal's event. Older kernel headers lack the age.
struct Event {
  uint64_t age, unused[4];
  uint32_t id, padding;
};
static_assert(sizeof(Event) == 48);

// The driver's kfd_ioctl_wait_events_args.
struct Wait {
  Event* events;
  uint32_t count, for_all, timeout_ms, result;
};

constexpr unsigned long kWaitEvents = _IOWR('K', 0x0C, Wait);
// The age of an event that has never fired, which is what ROCr sends for one that it has forgotten.
constexpr uint64_t kFirstAge = 1;

struct LastWait {
  std::vector<Event> events;
};

// Set on the handler thread alone.
THREAD_LOCAL LastWait* last_wait = nullptr;

// The thread checks its signals between two waits, so the ages of the first cannot hide an event from it.
int wait_with_ages(int driver, Wait& wait, std::vector<Event>& last) {
  Event *const begin = wait.events, *const end = begin + wait.count;
  const auto is_same = [](const Event& a, const Event& b) { return a.id == b.id; };
  if (std::equal(begin, end, last.begin(), last.end(), is_same)) {
    for (size_t index = 0; index < last.size(); index++)
      if (begin[index].age == kFirstAge) begin[index].age = last[index].age;
  }
  const int result = ioctl(driver, kWaitEvents, &wait);
  const KeepErrno keep_errno;
  last.assign(begin, end);
  return result;
}

int hooked_ioctl(int descriptor, unsigned long request, void* argument) {
  if (request != kWaitEvents || !last_wait) return ioctl(descriptor, request, argument);
  return wait_with_ages(descriptor, *static_cast<Wait*>(argument), last_wait->events);
}

}  // namespace

void hook(const Library& runtime) {
  runtime.dynamic_section().redirect_imports([](const char* name) {
    return strcmp(name, "ioctl") ? nullptr : reinterpret_cast<void*>(hooked_ioctl);
  });
}

void follow_handler_thread() {
  void (*begin)(void*) = [](void*) {
    last_wait = &per_process<LastWait>();
    last_wait->events.clear();
  };
  call(op::hsa_amd_async_function, begin, nullptr);
}

}  // namespace rocprof_ts::hsa::event_ages
