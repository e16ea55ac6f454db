// The beginnings and ends of MPI itself, of communicators and of datatypes.
#include "tracer/mpi/hook.h"

namespace rocprof_ts::mpi {
namespace {

template <int kCount>
struct Init {
  static constexpr int kParameters = kCount;

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    constexpr int kThreadMultiple = 3;
    const int result = given.forward(call);
    const Communicator* world = result ? nullptr : communicators.of(predefined_communicator(abi.world));
    if (!world) return call.finish(result);
    int level = kThreadMultiple;
    ask.Query_thread(&level);
    is_concurrent = level == kThreadMultiple;
    return call.finish(0, world->id, world->members->size, world->members->own_rank);
  }
};

struct Finalize {
  static constexpr int kParameters = 0;

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    return call.finish(given.forward(call));
  }
};

// MPICH 5's MPI_Abort returns once it has asked the launcher to end the job, and the program runs on until it
// is killed. We leave the call open, as in an MPI where it never returns, since that shows which rank
// aborted.
struct Abort {
  static constexpr int kParameters = 2;

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    const int result = given.invoke();
    if (!result) return 0;
    call.leave();
    return call.finish(result);
  }
};

enum Making { kDuplicate, kLaterDuplicate, kChild, kOfGroup, kBetweenGroups };

// The first parameter is the parent, and `kMade` is where the new communicator is stored.
template <Making kMaking, int kMade>
struct Create {
  static constexpr int kParameters = kMade + (kMaking == kLaterDuplicate ? 2 : 1);

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    const int result = given.forward(call);
    Communicator* parent = result ? nullptr : given.communicator(0);
    if (!parent) return call.finish(result);
    // Only the group's members make this call, so it is no collective of the parent.
    const uint64_t sequence = kMaking == kOfGroup ? 0 : parent->collectives++;
    const Communicator* made = add(given, *parent, sequence);
    const uint64_t id = made ? made->id : 0;
    const int size = parent->members->size, new_size = made ? made->members->size : 0;
    if constexpr (kMaking == kLaterDuplicate) {
      const Request request{parent->id, parent->members, -1, -1, 0, 0, false, false};
      return call.finish(0, parent->id, size, sequence, id, new_size,
                         requests.add(given.words[kMade + 1], request));
    }
    if (kMaking == kOfGroup) return call.finish(0, parent->id, size, id, new_size);
    return call.finish(0, parent->id, size, sequence, id, new_size);
  }

  template <class Arguments>
  static Communicator* add(const Arguments& given, const Communicator& parent, uint64_t sequence) {
    const Handle handle = abi.handle_at(given.words[kMade]);
    if (kMaking == kChild) return communicators.add_child(handle, parent, sequence);
    if (kMaking == kOfGroup)
      return communicators.add_counted(handle, mixed(parent.id, given.integer(kMade - 1)));
    // An intercommunicator's two sides have different parents, and only their leaders' tags need agree.
    if (kMaking == kBetweenGroups) return communicators.add_counted(handle, 1);
    return communicators.add_duplicate(handle, parent, sequence);
  }
};

struct Free {
  static constexpr int kParameters = 1;

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    const Handle handle = given.words[0] ? abi.handle_at(given.words[0]) : 0;
    const Communicator* known = handle ? communicators.find(handle) : nullptr;
    if (!known) return call.finish(given.forward(call));
    const uint64_t id = known->id;
    const int size = known->members->size, result = given.forward(call);
    if (result) return call.finish(result);
    communicators.forget(handle, id);
    return call.finish(0, id, size);
  }
};

void* real_type_free;

// MPI_Type_free is not recorded. It only drops the cached size, since the next datatype may get this handle.
int free_type(Word variable) {
  if (variable) type_sizes.forget(abi.handle_at(variable));
  return reinterpret_cast<int (*)(Word)>(real_type_free)(variable);
}

}  // namespace

void hook_lifetimes(Hooks& hooks) {
  HOOK(MPI_Init, Init<2>);
  HOOK(MPI_Init_thread, Init<4>);
  HOOK(MPI_Finalize, Finalize);
  HOOK(MPI_Abort, Abort);
  HOOK(MPI_Comm_dup, Create<kDuplicate, 1>);
  HOOK(MPI_Comm_dup_with_info, Create<kDuplicate, 2>);
  HOOK(MPI_Comm_idup, Create<kLaterDuplicate, 1>);
  HOOK(MPI_Comm_create, Create<kChild, 2>);
  HOOK(MPI_Comm_split, Create<kChild, 3>);
  HOOK(MPI_Comm_split_type, Create<kChild, 4>);
  HOOK(MPI_Cart_create, Create<kChild, 5>);
  HOOK(MPI_Cart_sub, Create<kChild, 2>);
  HOOK(MPI_Graph_create, Create<kChild, 5>);
  HOOK(MPI_Dist_graph_create, Create<kChild, 8>);
  HOOK(MPI_Dist_graph_create_adjacent, Create<kChild, 9>);
  HOOK(MPI_Intercomm_merge, Create<kChild, 2>);
  HOOK(MPI_Intercomm_create, Create<kBetweenGroups, 5>);
  HOOK(MPI_Comm_create_group, Create<kOfGroup, 3>);
  HOOK(MPI_Comm_free, Free);
  HOOK(MPI_Comm_disconnect, Free);
  hooks.replace("MPI_Type_free", reinterpret_cast<void*>(free_type), real_type_free);
}

}  // namespace rocprof_ts::mpi
