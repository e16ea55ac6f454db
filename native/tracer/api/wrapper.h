// The functions that go into a dispatch table. As a rule a slot gets a few instructions of its own, and the
// recording is shared by all functions of one signature. A launch or other call on a stream has its own.
#pragma once

#include "generated/operations.h"
#include "tracer/api/stack_scope.h"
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

  static Result shared(Parameters... arguments, Function original, uint32_t operation, uint8_t mode) {
    switch (__builtin_expect(mode & (kRecord | kArguments | kEntry | kStack | kStackOfFailure),
                             kRecord | kArguments)) {
      case kRecord | kArguments:
        return shared_plain<true>(arguments..., original, operation);
      case kRecord:
        return shared_plain<false>(arguments..., original, operation);
      default:
        if (LIKELY(!(mode & kRecord))) return original(arguments...);
        return mode & kArguments ? shared_any<true>(arguments..., original, operation, mode)
                                 : shared_any<false>(arguments..., original, operation, mode);
    }
  }

  static Result inlined(Thread& thread, Parameters... arguments, Function original, uint32_t operation,
                        uint8_t mode) {
    if (LIKELY(!thread.open_call) && LIKELY(session::use_tsc)) {
      if (LIKELY((mode & (kRecord | kArguments | kEntry | kStack)) == (kRecord | kArguments)))
        return record<true, true>(thread, arguments..., original, operation, 0);
      if ((mode & (kRecord | kArguments | kStack)) == kRecord)
        return record<true, false>(thread, arguments..., original, operation, 0);
    }
    return shared(arguments..., original, operation, mode);
  }

 private:
  // The extra parameters come last, so that the program's own stay in their registers.
  template <bool kKeepsArguments>
  HOT_PATH [[gnu::noipa]] static Result shared_plain(Parameters... arguments, Function original,
                                                     uint32_t operation) {
    Thread* thread = Thread::existing_on_tsc();
    if (UNLIKELY(!thread) || UNLIKELY(thread->open_call))
      return shared_any<kKeepsArguments>(arguments..., original, operation, 0);
    return record<true, kKeepsArguments>(*thread, arguments..., original, operation, 0);
  }

  // Of `extras`, kEntry, kStack and kStackOfFailure count.
  template <bool kKeepsArguments>
  HOT_PATH [[gnu::noipa]] static Result shared_any(Parameters... arguments, Function original,
                                                   uint32_t operation, uint8_t extras) {
    Thread* thread = Thread::current();
    if (UNLIKELY(!thread)) return original(arguments...);
    return record<false, kKeepsArguments>(*thread, arguments..., original, operation, extras);
  }

  template <bool kPlain, bool kKeepsArguments>
  static Result record(Thread& thread, Parameters... arguments, Function original, uint32_t operation,
                       uint8_t extras) {
    if constexpr (kKeepsArguments)
      return keeping<kPlain>(thread, original, operation, extras, Kept<Parameters>(thread, arguments)...);
    BasicCall<kPlain> call(thread, operation, extras & kStack ? thread.stack : 0);
    const Result result = original(arguments...);
    call.finish(
        RecordType::kCall, low_bits(result), 0, [](char*) {}, (extras & kStackOfFailure) && low_bits(result));
    return result;
  }

  template <bool kPlain>
  [[gnu::always_inline]] static Result keeping(Thread& thread, Function original, uint32_t operation,
                                               uint8_t extras, const Kept<Parameters>&... kept) {
    constexpr uint32_t kResultBytes = sizeof(Result) > 4 ? padded(sizeof(Result)) : 0;
    constexpr uint32_t kBytes = (kResultBytes + ... + Kept<Parameters>::kBytes);
    BasicCall<kPlain> call(thread, operation, extras & kStack ? thread.stack : 0);
    if (UNLIKELY(extras & kEntry)) {
      call.announce(kBytes, [&]([[maybe_unused]] char* at) {
        if constexpr (kResultBytes > 0) at = put(at, Result{});
        ((at = kept.write(at, false)), ...);
      });
    }
    const Result result = original(kept.value...);
    call.finish(
        RecordType::kCall, low_bits(result), kBytes,
        [&]([[maybe_unused]] char* at) __attribute__((always_inline)) {
          if constexpr (kResultBytes > 0) at = put(at, result);
          ((at = kept.write(at, low_bits(result) == 0)), ...);
        },
        (extras & kStackOfFailure) && low_bits(result));
    return result;
  }
};

// An integer takes a whole register or stack word, whatever its width. Treating all as words halves the
// number of signatures.
template <class T>
using Widened = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

template <class Function>
struct Wrappers;

template <class Result, class... Parameters>
struct Wrappers<Result(Parameters...)> {
  using Shared = Recorder<Result, Widened<Parameters>...>;

  template <Operation kOperation, int kCopy>
  HOT_PATH [[gnu::noipa]] static Result wrapper(Parameters... arguments) {
    // A paused call's mode is a constant, which leaves little of `handle`.
    if (session::is_paused()) {
      const bool tracked = kMeanings[kOperation].any() && (session::chosen_mode(kOperation) & kTrack);
      return handle<kOperation, kCopy>(arguments..., tracked ? kTrack | kPaused : kPaused);
    }
    return handle<kOperation, kCopy>(arguments..., session::chosen_mode(kOperation) & ~kPaused);
  }

  // Only a run with call stacks puts this in the slot, so no other pays for it.
  template <Operation kOperation, int kCopy>
  static Result stacked(Parameters... arguments) {
    const StackScope scope(kOperation);
    return wrapper<kOperation, kCopy>(arguments...);
  }

 private:
  template <Operation kOperation, int kCopy>
  static Result handle(Parameters... arguments, uint8_t mode) {
    constexpr hip::Meaning kMeaning = kMeanings[kOperation];
    const auto original = reinterpret_cast<typename Shared::Function>(originals[kCopy][kOperation]);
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

template <Operation kOperation, class Function, bool kTakesStack>
void* wrapper_for(int copy) {
  static_assert(kMaxCopies == 2);
  if constexpr (kTakesStack) {
    if (session::chosen_mode(kOperation) & kStack)
      return copy ? reinterpret_cast<void*>(&Wrappers<Function>::template stacked<kOperation, 1>)
                  : reinterpret_cast<void*>(&Wrappers<Function>::template stacked<kOperation, 0>);
  }
  return copy ? reinterpret_cast<void*>(&Wrappers<Function>::template wrapper<kOperation, 1>)
              : reinterpret_cast<void*>(&Wrappers<Function>::template wrapper<kOperation, 0>);
}

}  // namespace rocprof_ts
