// What starts, completes and frees requests. The numbers are the positions of parameters in MPI's C
// functions.
#include "tracer/mpi/hook.h"

namespace rocprof_ts::mpi {
namespace {

// An array that lies on the stack, unless it is long.
template <class T>
class Room {
 public:
  explicit Room(int count) : start_(LIKELY(count <= kFew) ? few_ : new T[size_t(count)]) {}
  Room(const Room&) = delete;
  ~Room() {
    if (UNLIKELY(start_ != few_)) delete[] start_;
  }
  T* data() { return start_; }

 private:
  static constexpr int kFew = 64;
  T few_[kFew];
  T* const start_;
};

Word variable_at(Word array, int index) { return array + uint64_t(index) * abi.handle_bytes; }

// `statuses` is 0 if the call failed, which leaves a receive's message unknown.
template <class Call>
void complete(Call& call, Handle handle, Word variable, Word statuses, int index) {
  Request it{};
  requests.visit(handle, variable, [&](Request& request) {
    it = request;
    if (LIKELY(!request.persists)) return true;
    request.number = 0;
    return !statuses;
  });
  if (UNLIKELY(!it.number)) return;
  if (it.receives) {
    const bool arrived = LIKELY(statuses) && LIKELY(!abi.is_cancelled_at(statuses, index));
    const Received received = arrived ? abi.received_at(statuses, index) : Received{-1, -1, 0};
    it.peer = it.members->world_rank(received.source);
    it.tag = received.tag;
    it.bytes = received.bytes;
  }
  call.add_instant(op::request_completed, call.end(), it.comm, it.members->size, it.peer, it.tag, it.bytes,
                   it.number);
}

enum Which { kOne, kAll, kAny, kSome };

// request, [flag], status
// count, requests, [flag], statuses
// count, requests, index, [flag], status
// count, requests, how many, indices, statuses
template <Which kWhich, bool kTests>
struct Completion {
  static constexpr bool kHasFlag = kTests && kWhich != kSome;
  static constexpr int kParameters = 2 + kWhich + kHasFlag, kStatuses = kParameters - 1;

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    const Word array = given.words[kWhich == kOne ? 0 : 1];
    const int count = UNLIKELY(!array) ? 0 : kWhich == kOne ? 1 : given.integer(0);
    // MPI overwrites the handles of those that it completes.
    Room<Handle> handles(count);
    for (int index = 0; index < count; index++) handles.data()[index] = abi.handle_at(array, index);
    Room<Status> spare(kWhich == kOne || kWhich == kAny ? 1 : count);
    given.want_status(kStatuses, spare.data());
    const int result = given.forward(call);
    const auto completed = [&](int index, Word statuses, int status) {
      complete(call, handles.data()[index], variable_at(array, index), statuses, status);
    };

    if (UNLIKELY(result)) {
      call.finish(result);
      for (int index = 0; index < count; index++) {
        if (handles.data()[index] != abi.handle_at(array, index)) completed(index, 0, 0);
      }
      return result;
    }
    const int done = count_done(given, count);
    call.finish(0);
    for (int status = 0; status < done; status++) {
      const int index = kWhich == kAny    ? given.integer_at(2)
                        : kWhich == kSome ? given.integer_at(3, status)
                                          : status;
      completed(index, given.words[kStatuses], status);
    }
    return 0;
  }

  template <class Arguments>
  static int count_done(const Arguments& given, int count) {
    if (kHasFlag && !given.integer_at(kStatuses - 1)) return 0;
    if (kWhich == kAny) return given.integer_at(2) >= 0;
    return kWhich == kSome ? given.integer_at(2) : count;
  }
};

// [count], requests
template <Which kWhich>
struct Start {
  static constexpr int kParameters = kWhich == kOne ? 1 : 2;

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    const Word array = given.words[kParameters - 1];
    const int count = UNLIKELY(!array) ? 0 : kWhich == kOne ? 1 : given.integer(0);
    // Open MPI gives a request a new handle if it is still busy with the old one.
    Room<Handle> handles(count);
    for (int index = 0; index < count; index++) handles.data()[index] = abi.handle_at(array, index);
    const int result = given.forward(call);
    for (int index = 0; !result && index < count; index++)
      start(call, handles.data()[index], variable_at(array, index));
    return call.finish(result);
  }

  template <class Call>
  static void start(Call& call, Handle before, Word variable) {
    if (UNLIKELY(before != abi.handle_at(variable))) move(before, variable);
    Request it{};
    requests.visit(abi.handle_at(variable), variable, [&](Request& request) {
      request.number = requests.next_number();
      return it = request, false;
    });
    if (!it.members) return;
    const int size = it.members->size;
    if (it.receives)
      call.add_instant(op::receive_started, call.start(), it.comm, size, it.peer, it.tag, it.number);
    else
      call.add_instant(op::send_started, call.start(), it.comm, size, it.peer, it.tag, it.bytes, it.number);
  }

  RARE static void move(Handle before, Word variable) {
    Request it{};
    requests.visit(before, variable, [&](const Request& request) { return it = request, true; });
    if (it.members) requests.add(variable, it);
  }
};

// request
template <bool kFrees>
struct Abandon {
  static constexpr int kParameters = 1;

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    const Word variable = given.words[0];
    const Handle handle = variable ? abi.handle_at(variable) : 0;
    const int result = given.forward(call);
    if (result) return call.finish(result);
    uint64_t number = 0;
    requests.visit(handle, variable, [&](const Request& request) { return number = request.number, kFrees; });
    return call.finish(0, number);
  }
};

}  // namespace

void hook_completions(Hooks& hooks) {
  HOOK(MPI_Start, Start<kOne>);
  HOOK(MPI_Startall, Start<kAll>);
  HOOK(MPI_Wait, Completion<kOne, false>);
  HOOK(MPI_Waitall, Completion<kAll, false>);
  HOOK(MPI_Waitany, Completion<kAny, false>);
  HOOK(MPI_Waitsome, Completion<kSome, false>);
  HOOK(MPI_Test, Completion<kOne, true>);
  HOOK(MPI_Testall, Completion<kAll, true>);
  HOOK(MPI_Testany, Completion<kAny, true>);
  HOOK(MPI_Testsome, Completion<kSome, true>);
  HOOK(MPI_Cancel, Abandon<false>);
  HOOK(MPI_Request_free, Abandon<true>);
}

}  // namespace rocprof_ts::mpi
