#include "tracer/ompt/scopes.h"

#include "generated/operations.h"

namespace rocprof_ts::ompt {
namespace {

struct AllScopes {
  std::atomic<Scopes*> first{nullptr};
};

THREAD_LOCAL Scopes* own = nullptr;

void publish(Thread& thread, RecordType type, const Scope& scope, uint64_t end) {
  thread.publish(type, scope.span, end, 0, 0, 8 * scope.word_count,
                 [&](char* at) { memcpy(at, scope.words, 8 * scope.word_count); });
}

bool is_task(Operation operation) {
  return operation == op::omp_implicit_task || operation == op::omp_task_schedule;
}

}  // namespace

Scopes& Scopes::of_thread() {
  // What was open at a fork is the parent's to record.
  if (UNLIKELY(!own || own->generation_ != fork_generation)) own = adopt();
  return *own;
}

Scopes* Scopes::adopt() {
  const KeepErrno keep_errno;
  std::atomic<Scopes*>& first = per_process<AllScopes>().first;
  for (Scopes* scopes = first; scopes; scopes = scopes->next_) {
    if (!scopes->taken_.exchange(true)) return scopes;
  }
  auto* fresh = new Scopes;
  while (!first.compare_exchange_weak(fresh->next_, fresh)) continue;
  return fresh;
}

void Scopes::end_thread() {
  Scopes& scopes = of_thread();
  if (!scopes.stack_.empty()) scopes.close(scopes.stack_.data());
  scopes.team_ = nullptr;
  scopes.team_ended_ = scopes.asked_for_mutex = 0;
  scopes.taken_ = false;
  own = nullptr;
}

Scope& Scopes::open_unrecorded(Operation operation) {
  Scope& scope = stack_.emplace_back();
  scope.span.operation = operation;
  return scope;
}

Scope& Scopes::open(Operation operation, Words arguments, uint64_t since) {
  Scope& scope = open_unrecorded(operation);
  const uint8_t mode = session::mode(operation);
  Thread* thread = mode & kRecord ? Thread::current() : nullptr;
  if (!thread) {
    scope.words[0] = *arguments.begin();
    return scope;
  }
  scope.word_count = uint32_t(arguments.size());
  std::copy(arguments.begin(), arguments.end(), scope.words);
  scope.span = thread->begin(operation);
  if (since) scope.span.start = since;
  scope.outer_call = thread->open_call;
  thread->open_call = scope.span.correlation;
  if (UNLIKELY(mode & kEntry)) publish(*thread, RecordType::kEntered, scope, scope.span.start);
  return scope;
}

Scope* Scopes::find(Operation operation) {
  for (auto scope = stack_.rbegin(); scope != stack_.rend(); scope++) {
    if (scope->span.operation == operation) return &*scope;
    if (is_task(scope->span.operation) && operation != op::omp_implicit_task) break;
  }
  return nullptr;
}

void Scopes::close(const Scope* scope) {
  if (!scope) return;
  uint64_t end = team_ended_.load(std::memory_order_relaxed);
  for (const size_t depth = size_t(scope - stack_.data()); stack_.size() > depth; stack_.pop_back()) {
    const Scope& last = stack_.back();
    if (!last.span.correlation) continue;
    Thread& thread = *Thread::existing();
    if (!end) end = session::ticks();
    thread.open_call = last.outer_call;
    publish(thread, RecordType::kCall, last, std::max(end, last.span.start));
  }
}

void Scopes::end_team(Data team) {
  const uint64_t now = session::ticks();
  for (Scopes* scopes = per_process<AllScopes>().first; scopes; scopes = scopes->next_) {
    if (scopes->team_.load(std::memory_order_relaxed) != team) continue;
    scopes->team_.store(nullptr, std::memory_order_relaxed);
    scopes->team_ended_.store(now, std::memory_order_relaxed);
  }
}

void Scopes::close_implicit_task() {
  const Scope* task = find(op::omp_implicit_task);
  if (!task) return;
  const Data led_team = task->subject;
  if (led_team) end_team(led_team);
  close(task);
  if (!stack_.empty()) return;
  team_.store(nullptr, std::memory_order_relaxed);
  team_ended_.store(0, std::memory_order_relaxed);
}

}  // namespace rocprof_ts::ompt
