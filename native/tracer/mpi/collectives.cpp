// Collectives. Their `bytes` are what this rank gives, or what it gets of a broadcast or scatter. A parameter
// that MPI ignores on this rank may hold anything, and is never read.
#include "tracer/mpi/hook.h"

namespace rocprof_ts::mpi {
namespace {

template <class Arguments>
uint64_t sum_of(const Arguments& given, int counts, int type, int length) {
  int64_t count = 0;
  for (int index = 0; index < length; index++) count += given.count_at(counts, index);
  return type_sizes.bytes(count, given.handle(type));
}

template <class Arguments>
bool is_in_place(const Arguments& given) {
  return given.words[0] == abi.in_place;
}

// Each struct below finds a collective's bytes. The numbers are the positions of parameters in MPI's C
// functions.

struct NoData {};

template <int kCount>
struct Buffer {
  template <class Arguments>
  static uint64_t bytes(const Arguments& given, Communicator&, bool) {
    return given.bytes(kCount);
  }
};

template <bool kVaries>
struct ReduceScatter {
  template <class Arguments>
  static uint64_t bytes(const Arguments& given, Communicator& comm, bool) {
    const int parts = comm.members->local_size;
    return kVaries ? sum_of(given, 2, 3, parts) : given.bytes(2) * uint64_t(parts);
  }
};

template <bool kVaries>
struct Gather {
  template <class Arguments>
  static uint64_t bytes(const Arguments& given, Communicator& comm, bool is_root) {
    if (is_root && comm.members->has_two_sides()) return 0;
    if (!is_in_place(given)) return given.bytes(1);
    return kVaries ? type_sizes.bytes(given.count_at(4, comm.members->own_rank), given.handle(6))
                   : given.bytes(4);
  }
};

template <bool kVaries>
struct Scatter {
  template <class Arguments>
  static uint64_t bytes(const Arguments& given, Communicator& comm, bool is_root) {
    const uint32_t parts = comm.members->peer_count;
    if (!is_root) return given.bytes(kVaries ? 5 : 4);
    return kVaries ? sum_of(given, 1, 3, int(parts)) : given.bytes(1) * parts;
  }
};

enum Parts { kEqual, kOwnCounts, kOwnTypes };

template <Parts kParts, bool kToNeighbors>
struct AllToAll {
  template <class Arguments>
  static uint64_t bytes(const Arguments& given, Communicator& comm, bool) {
    const int parts = kToNeighbors ? comm.out_degree() : int(comm.members->peer_count);
    const bool in_place = !kToNeighbors && is_in_place(given);
    if (parts == 0) return 0;
    if constexpr (kParts == kEqual) {
      return (in_place ? given.bytes(4) : given.bytes(1)) * uint64_t(parts);
    } else if constexpr (kParts == kOwnCounts) {
      return in_place ? sum_of(given, 5, 7, parts) : sum_of(given, 1, 3, parts);
    } else {
      const int counts = in_place ? 5 : 1;
      uint64_t bytes = 0;
      for (int index = 0; index < parts; index++)
        bytes +=
            type_sizes.bytes(given.count_at(counts, index), abi.handle_at(given.words[counts + 2], index));
      return bytes;
    }
  }
};

// The root comes just before the communicator, and the request just after it.
template <class Data, int kCommunicator, bool kHasRoot, bool kBlocks>
struct Collective {
  static constexpr int kParameters = kCommunicator + (kBlocks ? 1 : 2);

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    const int result = given.forward(call);
    Communicator* comm = LIKELY(!result) ? given.communicator(kCommunicator) : nullptr;
    if (UNLIKELY(!comm)) return call.finish(result);
    const Members& members = *comm->members;
    const uint64_t sequence = comm->collectives++;
    const auto finish = [&](uint64_t bytes, auto... values) {
      if constexpr (kBlocks) {
        return call.finish(0, comm->id, members.size, sequence, values...);
      } else {
        const Request request{comm->id, &members, -1, -1, bytes, 0, false, false};
        return call.finish(0, comm->id, members.size, sequence, values...,
                           requests.add(given.words[kCommunicator + 1], request));
      }
    };
    if constexpr (std::is_same_v<Data, NoData>) {
      return finish(0);
    } else if constexpr (kHasRoot) {
      // In an intercommunicator the root passes MPI_ROOT, and the other ranks on its side take no part.
      const int named = given.integer(kCommunicator - 1);
      const bool is_root = named == (members.has_two_sides() ? abi.root : members.own_rank);
      const uint64_t bytes = is_root || named >= 0 ? Data::bytes(given, *comm, is_root) : 0;
      return finish(bytes, is_root ? members.own_world_rank : members.world_rank(named), bytes);
    } else {
      const uint64_t bytes = Data::bytes(given, *comm, false);
      return finish(bytes, bytes);
    }
  }
};

constexpr bool kRooted = true, kRootless = false;

}  // namespace

#define HOOK_PAIR(blocking, nonblocking, ...)               \
  HOOK_BOTH_FORMS(blocking, Collective<__VA_ARGS__, true>); \
  HOOK_BOTH_FORMS(nonblocking, Collective<__VA_ARGS__, false>)

void hook_collectives(Hooks& hooks) {
  HOOK(MPI_Barrier, Collective<NoData, 0, kRootless, true>);
  HOOK(MPI_Ibarrier, Collective<NoData, 0, kRootless, false>);
  HOOK_PAIR(MPI_Bcast, MPI_Ibcast, Buffer<1>, 4, kRooted);
  HOOK_PAIR(MPI_Reduce, MPI_Ireduce, Buffer<2>, 6, kRooted);
  HOOK_PAIR(MPI_Allreduce, MPI_Iallreduce, Buffer<2>, 5, kRootless);
  HOOK_PAIR(MPI_Scan, MPI_Iscan, Buffer<2>, 5, kRootless);
  HOOK_PAIR(MPI_Exscan, MPI_Iexscan, Buffer<2>, 5, kRootless);
  HOOK_PAIR(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, ReduceScatter<false>, 5, kRootless);
  HOOK_PAIR(MPI_Reduce_scatter, MPI_Ireduce_scatter, ReduceScatter<true>, 5, kRootless);
  HOOK_PAIR(MPI_Gather, MPI_Igather, Gather<false>, 7, kRooted);
  HOOK_PAIR(MPI_Gatherv, MPI_Igatherv, Gather<true>, 8, kRooted);
  HOOK_PAIR(MPI_Allgather, MPI_Iallgather, Gather<false>, 6, kRootless);
  HOOK_PAIR(MPI_Allgatherv, MPI_Iallgatherv, Gather<true>, 7, kRootless);
  HOOK_PAIR(MPI_Scatter, MPI_Iscatter, Scatter<false>, 7, kRooted);
  HOOK_PAIR(MPI_Scatterv, MPI_Iscatterv, Scatter<true>, 8, kRooted);
  HOOK_PAIR(MPI_Alltoall, MPI_Ialltoall, AllToAll<kEqual, false>, 6, kRootless);
  HOOK_PAIR(MPI_Alltoallv, MPI_Ialltoallv, AllToAll<kOwnCounts, false>, 8, kRootless);
  HOOK_PAIR(MPI_Alltoallw, MPI_Ialltoallw, AllToAll<kOwnTypes, false>, 8, kRootless);
  HOOK_PAIR(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, Buffer<1>, 6, kRootless);
  HOOK_PAIR(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv, Buffer<1>, 7, kRootless);
  HOOK_PAIR(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, AllToAll<kEqual, true>, 6, kRootless);
  HOOK_PAIR(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv, AllToAll<kOwnCounts, true>, 8, kRootless);
  HOOK_PAIR(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw, AllToAll<kOwnTypes, true>, 8, kRootless);
}

}  // namespace rocprof_ts::mpi
