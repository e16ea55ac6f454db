// Sends, receives and probes. The numbers are the positions of parameters in MPI's C functions.
#include "tracer/mpi/hook.h"

namespace rocprof_ts::mpi {
namespace {

enum Manner { kBlocking, kNonblocking, kPersistent };

// buffer, count, type, destination, tag, communicator, and a request unless it blocks
template <Manner kManner>
struct Send {
  static constexpr int kParameters = kManner == kBlocking ? 6 : 7;

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    const int result = given.forward(call);
    const Communicator* comm = LIKELY(!result) ? given.communicator(5) : nullptr;
    if (UNLIKELY(!comm)) return call.finish(result);
    const Members& members = *comm->members;
    const int peer = members.world_rank(given.integer(3)), tag = given.integer(4);
    const uint64_t bytes = given.integer(3) < 0 ? 0 : given.bytes(1);
    if constexpr (kManner != kBlocking) {
      const uint64_t request = requests.add(
          given.words[6], {comm->id, &members, peer, tag, bytes, 0, false, kManner == kPersistent});
      if (kManner == kNonblocking) return call.finish(0, comm->id, members.size, peer, tag, bytes, request);
    }
    return call.finish(0, comm->id, members.size, peer, tag, bytes);
  }
};

// buffer, count, type, source, tag, communicator, request
template <Manner kManner>
struct PostReceive {
  static constexpr int kParameters = 7;

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    const int result = given.forward(call);
    const Communicator* comm = LIKELY(!result) ? given.communicator(5) : nullptr;
    if (UNLIKELY(!comm)) return call.finish(result);
    const Members& members = *comm->members;
    const int peer = members.world_rank(given.integer(3)), tag = given.integer(4);
    const uint64_t request =
        requests.add(given.words[6], {comm->id, &members, peer, tag, 0, 0, true, kManner == kPersistent});
    if (kManner == kPersistent) return call.finish(0, comm->id, members.size, peer, tag);
    return call.finish(0, comm->id, members.size, peer, tag, request);
  }
};

constexpr int kNone = -1;

// A blocking receive or any probe. Its last parameter is the status.
template <int kCommunicator, int kStatus, int kFlag = kNone, int kMessage = kNone>
struct Match {
  static constexpr int kParameters = kStatus + 1;

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    Status spare;
    given.want_status(kStatus, &spare);
    const int result = given.forward(call);
    const Communicator* comm = LIKELY(!result) ? given.communicator(kCommunicator) : nullptr;
    if (UNLIKELY(!comm)) return call.finish(result);
    const Members& members = *comm->members;
    bool found = true;
    if constexpr (kFlag != kNone) found = given.integer_at(kFlag);
    const auto [source, tag, bytes] = found ? abi.received_at(given.words[kStatus]) : Received{-1, -1, 0};
    const int peer = members.world_rank(source);
    if constexpr (kMessage != kNone) {
      if (found) messages.add(given.words[kMessage], {comm->id, &members, peer, tag, bytes, 0, true, false});
    }
    return call.finish(0, comm->id, members.size, peer, tag, bytes);
  }
};

// buffer, count, type, message, and a status or a request
template <Manner kManner>
struct ReceiveMatched {
  static constexpr int kParameters = 5;

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    const Handle message = given.words[3] ? abi.handle_at(given.words[3]) : 0;
    const int result = given.forward(call);
    Request it{};
    messages.visit(message, given.words[3], [&](const Request& matched) { return it = matched, true; });
    if (result || !it.members) return call.finish(result);
    if (kManner == kBlocking) return call.finish(0, it.comm, it.members->size, it.peer, it.tag, it.bytes);
    return call.finish(0, it.comm, it.members->size, it.peer, it.tag, requests.add(given.words[4], it));
  }
};

// The parameters begin as those of a send do, and end with the communicator and the status.
template <int kStatus>
struct SendReceive {
  static constexpr int kParameters = kStatus + 1;

  template <class Call, class Arguments>
  static int handle(Call& call, Arguments& given) {
    Status spare;
    given.want_status(kStatus, &spare);
    const int result = given.forward(call);
    const Communicator* comm = LIKELY(!result) ? given.communicator(kStatus - 1) : nullptr;
    if (UNLIKELY(!comm)) return call.finish(result);
    const Members& members = *comm->members;
    const Received received = abi.received_at(given.words[kStatus]);
    return call.finish(0, comm->id, members.size, members.world_rank(given.integer(3)), given.integer(4),
                       given.integer(3) < 0 ? 0 : given.bytes(1), members.world_rank(received.source),
                       received.tag, received.bytes);
  }
};

}  // namespace

void hook_messages(Hooks& hooks) {
  HOOK_BOTH_FORMS(MPI_Send, Send<kBlocking>);
  HOOK_BOTH_FORMS(MPI_Bsend, Send<kBlocking>);
  HOOK_BOTH_FORMS(MPI_Ssend, Send<kBlocking>);
  HOOK_BOTH_FORMS(MPI_Rsend, Send<kBlocking>);
  HOOK_BOTH_FORMS(MPI_Isend, Send<kNonblocking>);
  HOOK_BOTH_FORMS(MPI_Ibsend, Send<kNonblocking>);
  HOOK_BOTH_FORMS(MPI_Issend, Send<kNonblocking>);
  HOOK_BOTH_FORMS(MPI_Irsend, Send<kNonblocking>);
  HOOK_BOTH_FORMS(MPI_Send_init, Send<kPersistent>);
  HOOK_BOTH_FORMS(MPI_Bsend_init, Send<kPersistent>);
  HOOK_BOTH_FORMS(MPI_Ssend_init, Send<kPersistent>);
  HOOK_BOTH_FORMS(MPI_Rsend_init, Send<kPersistent>);
  HOOK_BOTH_FORMS(MPI_Recv, Match<5, 6>);
  HOOK_BOTH_FORMS(MPI_Irecv, PostReceive<kNonblocking>);
  HOOK_BOTH_FORMS(MPI_Recv_init, PostReceive<kPersistent>);
  HOOK_BOTH_FORMS(MPI_Mrecv, ReceiveMatched<kBlocking>);
  HOOK_BOTH_FORMS(MPI_Imrecv, ReceiveMatched<kNonblocking>);
  HOOK_BOTH_FORMS(MPI_Sendrecv, SendReceive<11>);
  HOOK_BOTH_FORMS(MPI_Sendrecv_replace, SendReceive<8>);
  HOOK(MPI_Probe, Match<2, 3>);
  HOOK(MPI_Iprobe, Match<2, 4, 3>);
  HOOK(MPI_Mprobe, Match<2, 4, kNone, 3>);
  HOOK(MPI_Improbe, Match<2, 5, 3, 4>);
}

}  // namespace rocprof_ts::mpi
