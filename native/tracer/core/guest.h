// Manners for code that lives in someone else's process.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstdint>

#define EXPORT extern "C" __attribute__((visibility("default")))
// The tracer is preloaded, so its few thread-locals can sit at a fixed offset.
#define THREAD_LOCAL __attribute__((tls_model("initial-exec"))) thread_local
// For what a sanitizer calls while it sets itself up.
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))
#define UNLIKELY(condition) __builtin_expect(bool(condition), false)

namespace rocprof_ts {

class KeepErrno {
 public:
  ~KeepErrno() { errno = saved_; }

 private:
  const int saved_ = errno;
};

// Sets a flag for as long as it lives.
class Raised {
 public:
  explicit Raised(bool& flag) : flag_(flag), was_(flag) { flag = true; }
  ~Raised() { flag_ = was_; }

 private:
  bool& flag_;
  const bool was_;
};

// How many forks lie between this process and the one that loaded the tracer.
inline uint32_t fork_generation = 0;

template <class T>
struct PerProcess {
  const uint32_t generation = fork_generation;
  T value{};

  static inline std::atomic<PerProcess*> current{nullptr};

  [[gnu::noinline, gnu::cold]] static T& replace(PerProcess* stale) {
    auto* fresh = new PerProcess;
    if (current.compare_exchange_strong(stale, fresh)) return fresh->value;
    delete fresh;
    return stale->value;
  }
};

// This process's one T. It is never destroyed, because runtimes still call us from their exit
// handlers, and a forked child gets a new one, because another thread may have held its locks.
template <class T>
T& per_process() {
  PerProcess<T>* instance = PerProcess<T>::current.load(std::memory_order_acquire);
  if (UNLIKELY(!instance || instance->generation != fork_generation)) return PerProcess<T>::replace(instance);
  return instance->value;
}

}  // namespace rocprof_ts
