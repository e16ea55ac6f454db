// Turns a hook into a function that replaces one of MPI's. A hook is a type with `kParameters`, and a
// `handle` that is given the call and its arguments.
#pragma once

#include <utility>

#include "generated/operations.h"
#include "tracer/discovery/interposer.h"
#include "tracer/mpi/call.h"
#include "tracer/mpi/requests.h"

namespace rocprof_ts::mpi {

// MPI 4 has a second form of most functions, whose name ends in _c and whose counts have 64 bits.
template <class Count, size_t kSize>
struct Arguments {
  void* original;
  Word words[kSize + 1];

  int integer(int index) const { return int(words[index]); }
  int integer_at(int index, int element = 0) const {
    return reinterpret_cast<const int*>(words[index])[element];
  }
  Handle handle(int index) const { return abi.handle(words[index]); }
  Count count(int index) const { return Count(words[index]); }
  Count count_at(int index, int element) const {
    return reinterpret_cast<const Count*>(words[index])[element];
  }
  // The bytes of a count that is followed by its datatype.
  uint64_t bytes(int index) const { return type_sizes.bytes(count(index), handle(index + 1)); }
  Communicator* communicator(int index) const { return communicators.of(handle(index)); }

  // Passes `spare` in place of MPI_STATUS_IGNORE, since we need the status even if the program does not.
  void want_status(int index, void* spare) {
    if (words[index] == abi.status_ignore) words[index] = Word(spare);
  }

  [[gnu::always_inline]] int invoke() const { return invoke(std::make_index_sequence<kSize>()); }

  // Calls MPI, which ends the call's time.
  template <class Call>
  [[gnu::always_inline]] int forward(Call& call) const {
    const int result = invoke();
    call.leave();
    return result;
  }

 private:
  template <size_t... kIndex>
  [[gnu::always_inline]] int invoke(std::index_sequence<kIndex...>) const {
    return reinterpret_cast<int (*)(decltype(Word(kIndex))...)>(original)(words[kIndex]...);
  }
};

template <class Hook, class Count, class = std::make_index_sequence<Hook::kParameters>>
struct Wrapper;

template <class Hook, class Count, size_t... kIndex>
struct Wrapper<Hook, Count, std::index_sequence<kIndex...>> {
  template <size_t>
  using Parameter = Word;

  template <Operation kOperation>
  static inline void* original;

  template <Operation kOperation>
  HOT_PATH static int function(Parameter<kIndex>... words) {
    // The forms with large counts are rare, and not worth code of their own for plain calls.
    if constexpr (std::is_same_v<Count, int>) {
      if (Thread* thread = PlainCall::thread_for(kOperation); LIKELY(thread)) {
        Given arguments{original<kOperation>, {words...}};
        PlainCall call(*thread, kOperation);
        return Hook::handle(call, arguments);
      }
    }
    return any(words..., original<kOperation>, kOperation);
  }

 private:
  using Given = Arguments<Count, sizeof...(kIndex)>;

  [[gnu::noipa]] static int any(Parameter<kIndex>... words, void* real, Operation operation) {
    Given arguments{real, {words...}};
    AnyCall call(operation);
    return Hook::handle(call, arguments);
  }
};

class Hooks {
 public:
  explicit Hooks(Interposer& interposer) : interposer_(interposer) {}

  // Both MPI_x and PMPI_x lead to `replacement`, as Fortran's bindings and other tools call either.
  void replace(const std::string& name, void* replacement, void*& original);

  template <Operation kOperation, class Hook, class Count = int>
  void add(const std::string& name) {
    using Made = Wrapper<Hook, Count>;
    replace(name, reinterpret_cast<void*>(&Made::template function<kOperation>),
            Made::template original<kOperation>);
  }

  template <Operation kOperation, class Hook>
  void add_both_forms(const std::string& name) {
    add<kOperation, Hook>(name);
    add<kOperation, Hook, int64_t>(name + "_c");
  }

 private:
  Interposer& interposer_;
};

#define HOOK(name, ...) hooks.add<op::name, __VA_ARGS__>(#name)
#define HOOK_BOTH_FORMS(name, ...) hooks.add_both_forms<op::name, __VA_ARGS__>(#name)

void hook_collectives(Hooks& hooks);
void hook_completions(Hooks& hooks);
void hook_lifetimes(Hooks& hooks);
void hook_messages(Hooks& hooks);

}  // namespace rocprof_ts::mpi
