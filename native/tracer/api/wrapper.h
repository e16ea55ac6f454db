// The functions that go into a dispatch table. Each slot gets a few instructions of its own; the
// recording is shared by all functions of one signature.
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

  [[gnu::always_inline]] static Result recorded(Parameters... arguments, Function original,
                                                Operation operation, uint8_t mode) {
    if (!(mode & kRecord)) return original(arguments...);
    if (!(mode & kArguments)) return without_arguments(arguments..., original, operation);
    return with_arguments(arguments..., original, operation, mode);
  }

  [[gnu::noipa]] static Result in_scope(Parameters... arguments, Function original, Operation operation,
                                        uint8_t mode) {
    Thread* thread = Thread::current();
    if (UNLIKELY(!thread)) return original(arguments...);
    const uint64_t words[] = {first_word(arguments)..., 0};
    hip::Scope scope(*thread, kMeanings[operation], words, mode);
    const Result result = recorded(arguments..., original, operation, mode);
    scope.end(low_bits(result) == 0 ? hip::Outcome::kSucceeded : hip::Outcome::kFailed);
    return result;
  }

 private:
  // The extra parameters come last, so that the program's own stay in their registers.
  [[gnu::noipa]] static Result without_arguments(Parameters... arguments, Function original,
                                                 Operation operation) {
    Thread* thread = Thread::current();
    if (UNLIKELY(!thread)) return original(arguments...);
    Call call(*thread, operation);
    const Result result = original(arguments...);
    call.finish(RecordType::kCall, low_bits(result), 0, [](char*) {});
    return result;
  }

  [[gnu::noipa]] static Result with_arguments(Parameters... arguments, Function original, Operation operation,
                                              uint8_t mode) {
    Thread* thread = Thread::current();
    if (UNLIKELY(!thread)) return original(arguments...);
    return keeping(*thread, original, operation, mode, Kept<Parameters>(*thread, arguments)...);
  }

  [[gnu::always_inline]] static Result keeping(Thread& thread, Function original, Operation operation,
                                               uint8_t mode, const Kept<Parameters>&... kept) {
    constexpr uint32_t kResultBytes = sizeof(Result) > 4 ? padded(sizeof(Result)) : 0;
    constexpr uint32_t kBytes = (kResultBytes + ... + Kept<Parameters>::kBytes);
    Call call(thread, operation);
    if (UNLIKELY(mode & kEntry)) {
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
  static Result wrapper(Parameters... arguments) {
    const auto original = reinterpret_cast<typename Shared::Function>(originals[kCopy][kOperation]);
    const uint8_t mode = session::mode(kOperation);
    if constexpr (kMeanings[kOperation].any()) {
      if (mode & kTrack) {
        if (!hip::needs_no_scope(kMeanings[kOperation], mode))
          return Shared::in_scope(arguments..., original, kOperation, mode);
        if (UNLIKELY(hip::outermost.open)) return original(arguments...);
        const uint64_t words[] = {first_word(arguments)..., 0};
        hip::outermost = hip::entering(kMeanings[kOperation], words, mode);
        const Result result = original(arguments...);
        hip::outermost.open = false;
        return result;
      }
    }
    return Shared::recorded(arguments..., original, kOperation, mode);
  }
};

template <Operation kOperation, class Function>
void* wrapper_for(int copy) {
  static_assert(kMaxCopies == 2);
  return copy ? reinterpret_cast<void*>(&Wrappers<Function>::template wrapper<kOperation, 1>)
              : reinterpret_cast<void*>(&Wrappers<Function>::template wrapper<kOperation, 0>);
}

}  // namespace rocprof_ts
