// The functions that go into a dispatch table. As a rule a slot gets a few instructions of its own, and the
// recording is shared by all functions of one signature. A launch or other call on a stream has its own.
#pragma once

#include "generated/operations.h"
#include "tracer/api/table.h"
#include "tracer/api/values.h"
#include "tracer/core/call.h"
#include "tracer/hip/scope.h"

namespace rocprof_ts {

// What each slot held before, for each loaded copy of its library.
inline void* originals[kMaxCopies][kOperationCount];

template <class Result, class... Parameters>
struct Recorder {
  using Function = Result (*)(Parameters...);

  static Result shared(Parameters... arguments, Function original, Operation operation, uint8_t mode) {
    if (!(mode & kRecord)) return original(arguments...);
    if (!(mode & kArguments)) return shared_without_arguments(arguments..., original, operation);
    return shared_with_arguments(arguments..., original, operation, mode);
  }

  static Result inlined(Thread& thread, Parameters... arguments, Function original, Operation operation,
                        uint8_t mode) {
    if (LIKELY((mode & (kRecord | kArguments | kEntry)) == (kRecord | kArguments)))
      return keeping(thread, original, operation, false, Kept<Parameters>(thread, arguments)...);
    if ((mode & (kRecord | kArguments)) == kRecord)
      return without_arguments(thread, arguments..., original, operation);
    return shared(arguments..., original, operation, mode);
  }

 private:
  // The extra parameters come last, so that the program's own stay in their registers.
  HOT_PATH [[gnu::noipa]] static Result shared_without_arguments(Parameters... arguments, Function original,
                                                                 Operation operation) {
    Thread* thread = Thread::current();
    if (UNLIKELY(!thread)) return original(arguments...);
    return without_arguments(*thread, arguments..., original, operation);
  }

  HOT_PATH [[gnu::noipa]] static Result shared_with_arguments(Parameters... arguments, Function original,
                                                              Operation operation, uint8_t mode) {
    Thread* thread = Thread::current();
    if (UNLIKELY(!thread)) return original(arguments...);
    return keeping(*thread, original, operation, mode & kEntry, Kept<Parameters>(*thread, arguments)...);
  }

  static Result without_arguments(Thread& thread, Parameters... arguments, Function original,
                                  Operation operation) {
    Call call(thread, operation);
    const Result result = original(arguments...);
    call.finish(RecordType::kCall, low_bits(result), 0, [](char*) {});
    return result;
  }

  [[gnu::always_inline]] static Result keeping(Thread& thread, Function original, Operation operation,
                                               bool announced, const Kept<Parameters>&... kept) {
    constexpr uint32_t kResultBytes = sizeof(Result) > 4 ? padded(sizeof(Result)) : 0;
    constexpr uint32_t kBytes = (kResultBytes + ... + Kept<Parameters>::kBytes);
    Call call(thread, operation);
    if (UNLIKELY(announced)) {
      call.announce(kBytes, [&]([[maybe_unused]] char* at) {
        if constexpr (kResultBytes > 0) at = put(at, Result{});
        ((at = kept.write(at, false)), ...);
      });
    }
    const Result result = original(kept.value...);
    call.finish(RecordType::kCall, low_bits(result), kBytes,
                [&]([[maybe_unused]] char* at) __attribute__((always_inline)) {
                  if constexpr (kResultBytes > 0) at = put(at, result);
                  ((at = kept.write(at, low_bits(result) == 0)), ...);
                });
    return result;
  }
};

// An integer takes a whole register or stack word either way. Taken as one, half as many signatures are left.
template <class T>
using Widened = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

template <class Function>
struct Wrappers;

template <class Result, class... Parameters>
struct Wrappers<Result(Parameters...)> {
  using Shared = Recorder<Result, Widened<Parameters>...>;

  template <Operation kOperation, int kCopy>
  HOT_PATH static Result wrapper(Parameters... arguments) {
    constexpr hip::Meaning kMeaning = kMeanings[kOperation];
    const auto original = reinterpret_cast<typename Shared::Function>(originals[kCopy][kOperation]);
    const uint8_t mode = session::mode(kOperation);
    if constexpr (kMeaning.any()) {
      // The calls that HIP makes to itself are part of the program's.
      if (LIKELY((mode & kTrack) && !hip::outermost.open)) {
        const uint64_t words[] = {first_word(arguments)..., 0};
        if (hip::needs_no_scope(kMeaning, mode)) {
          hip::outermost = {true, true, bool(mode & kPaused), kMeaning.per_thread,
                            hip::stream_of(kMeaning, words)};
          const Result result = original(arguments...);
          hip::outermost.close();
          return result;
        }
        Thread* thread = Thread::current();
        if (UNLIKELY(!thread)) return original(arguments...);
        hip::Scope scope(*thread, kMeaning, words, mode);
        // Inlining the rest would only slow the build down.
        const Result result = kCopy == 0 && hip::only_queues_work(kMeaning.role)
                                  ? Shared::inlined(*thread, arguments..., original, kOperation, mode)
                                  : Shared::shared(arguments..., original, kOperation, mode);
        scope.end(low_bits(result) == 0 ? hip::Outcome::kSucceeded : hip::Outcome::kFailed);
        return result;
      }
    }
    return Shared::shared(arguments..., original, kOperation, mode);
  }
};

template <Operation kOperation, class Function>
void* wrapper_for(int copy) {
  static_assert(kMaxCopies == 2);
  return copy ? reinterpret_cast<void*>(&Wrappers<Function>::template wrapper<kOperation, 1>)
              : reinterpret_cast<void*>(&Wrappers<Function>::template wrapper<kOperation, 0>);
}

}  // namespace rocprof_ts
