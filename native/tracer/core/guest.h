// Helpers for code that runs inside someone else's process, and must leave no mark there.
#pragma once

#include <atomic>
#include <cerrno>
#include <cstdint>

#define EXPORT extern "C" __attribute__((visibility("default")))
// The tracer is preloaded, so its few thread-locals can sit at a fixed offset.
#define THREAD_LOCAL __attribute__((tls_model("initial-exec"))) thread_local
// A variable that another file defines. Without this, each use would first look up its address.
#define INTERNAL [[gnu::visibility("hidden")]] extern
// For what a sanitizer calls while it sets itself up.
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))
#define LIKELY(condition) __builtin_expect(bool(condition), true)
#define UNLIKELY(condition) __builtin_expect(bool(condition), false)
// A traced call or launch is compiled as one function, with all that it calls but for what is RARE.
#define HOT_PATH __attribute__((flatten))
#define RARE [[gnu::noinline, gnu::cold]]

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

// The objects of per_process(), listed for a forked child to forget.
class PerProcess {
 public:
  template <class T>
  static inline std::atomic<void*> instance{nullptr};

  template <class T>
  RARE static void* make() {
    // Listed first, as another thread may fork at any time.
    auto* entry = new Entry{instance<T>, newest_};
    while (!newest_.compare_exchange_weak(entry->older, entry)) continue;
    void* known = nullptr;
    T* fresh = new T{};
    if (instance<T>.compare_exchange_strong(known, fresh)) return fresh;
    delete fresh;
    return known;
  }

  static void forget_all() {
    for (Entry* entry = newest_.exchange(nullptr); entry; entry = entry->older) entry->instance = nullptr;
  }

 private:
  struct Entry {
    std::atomic<void*>& instance;
    Entry* older;
  };
  static inline std::atomic<Entry*> newest_{nullptr};
};

// This process's one T. It is never destroyed, because runtimes still call us from their exit
// handlers, and a forked child gets a new one, because another thread may have held its locks.
template <class T>
T& per_process() {
  void* instance = PerProcess::instance<T>.load(std::memory_order_acquire);
  return *static_cast<T*>(LIKELY(instance) ? instance : PerProcess::make<T>());
}

}  // namespace rocprof_ts
