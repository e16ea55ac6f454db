// ROCr 6.1 locks a mutex in hsa_shut_down that it has already destroyed and deleted. That fails harmlessly,
// unless the memory has been reused: then it waits for ever. Programs that are linked to this never delete
// a mutex right after destroying it. Locks that are still alive work as ever, so a deadlock still shows.
#include <dlfcn.h>
#include <pthread.h>

#include <cstdlib>
#include <utility>

static thread_local void* just_destroyed;

extern "C" int pthread_mutex_destroy(pthread_mutex_t* mutex) {
  static const auto next = reinterpret_cast<int (*)(pthread_mutex_t*)>(dlsym(RTLD_NEXT, __func__));
  just_destroyed = mutex;
  return next(mutex);
}

void operator delete(void* memory) noexcept {
  if (memory != std::exchange(just_destroyed, nullptr)) free(memory);
}

void operator delete(void* memory, size_t) noexcept { operator delete(memory); }
