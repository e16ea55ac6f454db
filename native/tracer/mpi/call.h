// One call of MPI's, as its hook sees it. A hook runs whether or not the call is recorded, since collectives
// and requests must still be counted. The values that it gives are those of a row in schemas/api/mpi.tsv.
#pragma once

#include <optional>

#include "tracer/api/stack_scope.h"
#include "tracer/api/values.h"
#include "tracer/core/call.h"

namespace rocprof_ts::mpi {

// The quick path, for most calls: recorded, timed by the counter, inside no other, and without a stack.
class PlainCall {
 public:
  // Null if the call is not plain.
  static Thread* thread_for(Operation operation) {
    Thread* thread = Thread::existing_on_tsc();
    const bool is_plain = LIKELY(session::is_open()) && LIKELY(thread) && LIKELY(!thread->open_call) &&
                          LIKELY((session::chosen_mode(operation) & (kRecord | kStack | kEntry)) == kRecord);
    return is_plain ? thread : nullptr;
  }

  [[gnu::always_inline]] PlainCall(Thread& thread, Operation operation) : call_(thread, operation) {}
  [[gnu::always_inline]] void leave() { end_ = call_.leave(); }
  uint64_t start() const { return call_.span().start; }
  uint64_t end() const { return end_; }

  template <class... Values>
  [[gnu::always_inline]] int finish(int result, Values... values) {
    call_.publish(RecordType::kCall, end_, uint32_t(result), 8 * sizeof...(values),
                  [&]([[maybe_unused]] char* at) { ((at = put(at, values)), ...); });
    return result;
  }

  // Records what the call did to one of its requests, as a row with no length and no correlation id.
  template <class... Values>
  [[gnu::always_inline]] void add_instant(Operation operation, uint64_t time, Values... values) {
    if (UNLIKELY(!(session::chosen_mode(operation) & kRecord))) return;
    const Span span{time, 0, call_.span().correlation, operation, 0};
    call_.thread().publish(RecordType::kCall, span, time, 0, 0, 8 * sizeof...(values),
                           [&](char* at) { ((at = put(at, values)), ...); });
  }

 private:
  BasicCall<true> call_;
  uint64_t end_ = 0;
};

// The general path. It is out of line, so that each hook stays small.
class AnyCall {
 public:
  [[gnu::noinline]] explicit AnyCall(Operation operation);
  [[gnu::noinline]] void leave();
  uint64_t start() const { return start_; }
  uint64_t end() const { return end_; }

  template <class... Values>
  int finish(int result, Values... values) {
    return finish_words(result, {first_word(values)...});
  }

  // The row is recorded even if the call is not, so that filtering out MPI_Test loses no completion.
  template <class... Values>
  void add_instant(Operation operation, uint64_t time, Values... values) {
    add_instant_words(operation, time, {first_word(values)...});
  }

 private:
  using Words = std::initializer_list<uint64_t>;

  [[gnu::noinline]] int finish_words(int result, Words words);
  [[gnu::noinline]] void add_instant_words(Operation operation, uint64_t time, Words words);

  const StackScope stack_;
  std::optional<Call> call_;
  uint64_t start_, end_ = 0;
};

}  // namespace rocprof_ts::mpi
