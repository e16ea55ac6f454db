// The OpenMP constructs that a thread is in. Each becomes one record when it ends.
#pragma once

#include <initializer_list>

#include "tracer/core/thread.h"
#include "tracer/ompt/abi.h"

namespace rocprof_ts::ompt {

using Words = std::initializer_list<uint64_t>;

struct Scope {
  static constexpr size_t kMaxWords = 8;

  Span span;  // has a correlation id only if the scope is recorded
  uint64_t outer_call;
  Data subject;  // the explicit task, or the team that an implicit task leads
  Data resumes;  // the task that an explicit one took the thread from
  uint32_t word_count;
  uint64_t words[kMaxWords];
};

class Scopes {
 public:
  static Scopes& of_thread();
  // Closes what is left, and passes the state on to a later thread.
  static void end_thread();

  // Whether it is recorded is settled here, so that no pause parts a beginning from its end.
  // It began at `since`, if that is not 0.
  Scope& open(Operation operation, Words arguments, uint64_t since = 0);
  Scope& open_unrecorded(Operation operation);

  // The innermost scope of this operation within the current task, that task included. May be null.
  Scope* find(Operation operation);
  Scope* innermost() { return stack_.empty() ? nullptr : &stack_.back(); }

  // Also closes what is open inside it: a runtime reports no end of a cancelled loop. Accepts null.
  void close(const Scope* scope);

  // libomp tells a worker that its team's last barrier and its implicit task have ended only when it is
  // next needed. So the primary thread notes the true time for each member, and the serial code that
  // follows does not count as waiting.
  void join(Data team) { team_.store(team, std::memory_order_relaxed); }
  void close_implicit_task();

  // When the thread asked for the mutex that it has yet to get, or 0.
  uint64_t asked_for_mutex = 0;

 private:
  static Scopes* adopt();
  static void end_team(Data team);

  std::vector<Scope> stack_;
  uint32_t generation_ = fork_generation;

  // Other threads read these.
  alignas(64) std::atomic<Data> team_{nullptr};
  std::atomic<uint64_t> team_ended_{0};
  std::atomic<bool> taken_{true};
  Scopes* next_ = nullptr;
};

}  // namespace rocprof_ts::ompt
