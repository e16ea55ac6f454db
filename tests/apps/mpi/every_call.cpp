// On three ranks, calls every function that is traced, and gives an account of it.
#include <cstring>
#include <initializer_list>

#include "account.h"

namespace {

const MPI_Comm world = MPI_COMM_WORLD;
int out[4096], in[4096], next, previous;
MPI_Request request;

void completed(const char* comm, int peer, int tag, int bytes, const char* name) {
  say("request_completed comm=%s peer=%d tag=%d bytes=%d request=%s", comm, peer, tag, bytes, name);
}

// Each rank sends one int more than the one before it, so that a receive's bytes show its source.
int bytes_from(int sender) { return 4 * (sender + 1); }

void post_receive(int tag) {
  CALL(MPI_Irecv, (in, 99, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &request),
       "peer=-1 tag=-1 request=r%d", tag);
  CALL(MPI_Barrier, (world), "comm=world");
}

void received(int tag) {
  say("request_completed comm=world peer=%d tag=%d bytes=%d request=r%d", previous, tag, bytes_from(previous),
      tag);
}

#define SEND_BOTH_WAYS(blocking, nonblocking, tag)                                         \
  post_receive(tag);                                                                       \
  CALL(blocking, (out, rank + 1, MPI_INT, next, tag, world),                               \
       "comm=world comm_size=3 peer=%d tag=%d bytes=%d", next, tag, bytes_from(rank));     \
  CALL(MPI_Wait, (&request, MPI_STATUS_IGNORE), "");                                       \
  received(tag);                                                                           \
  post_receive(tag + 10);                                                                  \
  CALL(nonblocking, (out, rank + 1, MPI_INT, next, tag + 10, world, &both[1]),             \
       "peer=%d tag=%d bytes=%d request=" #nonblocking, next, tag + 10, bytes_from(rank)); \
  both[0] = request;                                                                       \
  CALL(MPI_Waitall, (2, both, MPI_STATUSES_IGNORE), "");                                   \
  received(tag + 10);                                                                      \
  completed("world", next, tag + 10, bytes_from(rank), #nonblocking)

void sends() {
  MPI_Request both[2];
  SEND_BOTH_WAYS(MPI_Send, MPI_Isend, 1);
  SEND_BOTH_WAYS(MPI_Bsend, MPI_Ibsend, 2);
  SEND_BOTH_WAYS(MPI_Ssend, MPI_Issend, 3);
  SEND_BOTH_WAYS(MPI_Rsend, MPI_Irsend, 4);

  MPI_Status status;
  CALL(MPI_Sendrecv,
       (out, rank + 1, MPI_INT, next, rank, in, 99, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &status),
       "peer=%d tag=%d bytes=%d source=%d receive_tag=%d received_bytes=%d", next, rank, bytes_from(rank),
       previous, previous, bytes_from(previous));
  REQUIRE(status.MPI_SOURCE == previous);
  CALL(MPI_Barrier, (world), "");
  CALL(MPI_Sendrecv_replace, (in, 2, MPI_DOUBLE, next, 5, previous, 5, world, MPI_STATUS_IGNORE),
       "peer=%d bytes=16 source=%d received_bytes=16", next, previous);
  CALL(MPI_Send, (out, 7, MPI_INT, MPI_PROC_NULL, 1, world), "peer=-1 bytes=0");
  CALL(MPI_Recv, (in, 7, MPI_INT, MPI_PROC_NULL, 1, world, MPI_STATUS_IGNORE), "peer=-1 bytes=0");
}

void send_next(int tag) { CALL(MPI_Bsend, (out, rank + 1, MPI_INT, next, tag, world), "peer=%d", next); }

void probes() {
  MPI_Message message;
  int found = 0;
  const int bytes = bytes_from(previous);
  // A probe need not clear all of the status that it is given.
  MPI_Status used;
  memset(&used, -1, sizeof used);
  send_next(20);
  CALL(MPI_Probe, (MPI_ANY_SOURCE, 20, world, &used), "peer=%d tag=20 bytes=%d", previous, bytes);
  CALL(MPI_Iprobe, (previous, 99, world, &found, MPI_STATUS_IGNORE), "peer=-1 tag=-1 bytes=0");
  CALL(MPI_Iprobe, (previous, 20, world, &found, MPI_STATUS_IGNORE), "peer=%d bytes=%d", previous, bytes);
  CALL(MPI_Recv, (in, 99, MPI_INT, MPI_ANY_SOURCE, 20, world, MPI_STATUS_IGNORE), "peer=%d bytes=%d",
       previous, bytes);
  send_next(21);
  CALL(MPI_Mprobe, (MPI_ANY_SOURCE, 21, world, &message, MPI_STATUS_IGNORE), "peer=%d", previous);
  CALL(MPI_Mrecv, (in, 99, MPI_INT, &message, MPI_STATUS_IGNORE), "peer=%d tag=21 bytes=%d", previous, bytes);
  send_next(22);
  CALL(MPI_Probe, (previous, 22, world, MPI_STATUS_IGNORE), "");
  CALL(MPI_Improbe, (previous, 22, world, &found, &message, MPI_STATUS_IGNORE), "peer=%d", previous);
  CALL(MPI_Imrecv, (in, 99, MPI_INT, &message, &request), "peer=%d tag=22 request=r22", previous);
  CALL(MPI_Wait, (&request, MPI_STATUS_IGNORE), "");
  received(22);
}

// The receive is the second of two requests. Its message has arrived, so few tests are needed.
template <class Complete>
void complete_by(int tag, Complete complete) {
  MPI_Request two[] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  send_next(tag);
  CALL(MPI_Probe, (previous, tag, world, MPI_STATUS_IGNORE), "");
  CALL(MPI_Irecv, (in, 99, MPI_INT, previous, tag, world, &two[1]), "peer=%d tag=%d request=r%d", previous,
       tag, tag);
  while (two[1] != MPI_REQUEST_NULL) complete(two);
  received(tag);
}

void completions() {
  int flag, index, indices[2];
  MPI_Status statuses[2];
  complete_by(30, [&](auto two) { CALL(MPI_Waitany, (2, two, &index, MPI_STATUS_IGNORE), ""); });
  complete_by(31, [&](auto two) { CALL(MPI_Waitsome, (2, two, &index, indices, statuses), ""); });
  complete_by(32, [&](auto two) { CALL(MPI_Test, (&two[1], &flag, MPI_STATUS_IGNORE), ""); });
  complete_by(33, [&](auto two) { CALL(MPI_Testall, (2, two, &flag, statuses), ""); });
  complete_by(34, [&](auto two) { CALL(MPI_Testany, (2, two, &index, &flag, statuses), ""); });
  complete_by(35, [&](auto two) { CALL(MPI_Testsome, (2, two, &index, indices, MPI_STATUSES_IGNORE), ""); });

  CALL(MPI_Irecv, (in, 1, MPI_INT, previous, 36, world, &request), "request=cancelled");
  for (int poll = 0; poll < 100; poll++) CALL(MPI_Test, (&request, &flag, MPI_STATUS_IGNORE), "");
  CALL(MPI_Cancel, (&request), "request=cancelled");
  CALL(MPI_Wait, (&request, MPI_STATUS_IGNORE), "");
  completed("world", -1, -1, 0, "cancelled");

  // More than the tracer has room for at first. The sends are done at once, and may share a handle.
  constexpr int kMany = 150;
  MPI_Request many[2 * kMany];
  for (int at = 0; at < kMany; at++) {
    CALL(MPI_Irecv, (in + 4 * at, 4, MPI_INT, previous, 100 + at, world, &many[2 * at]), "request=r%d",
         100 + at);
    CALL(MPI_Isend, (out, rank + 1, MPI_INT, next, 100 + at, world, &many[2 * at + 1]), "request=s%d", at);
  }
  CALL(MPI_Waitall, (2 * kMany, many, MPI_STATUSES_IGNORE), "");
  for (int at = 0; at < kMany; at++) {
    received(100 + at);
    say("request_completed peer=%d tag=%d request=s%d", next, 100 + at, at);
  }
}

void start_twice(MPI_Request* both, int tag) {
  for (int round = 0; round < 2; round++) {
    const int name = 1000 + 2 * tag + round;
    say("receive_started comm=world peer=%d tag=%d request=r%d", previous, tag, name);
    CALL(MPI_Start, (&both[0]), "");
    CALL(MPI_Barrier, (world), "");
    say("send_started comm=world peer=%d tag=%d bytes=%d request=s%d", next, tag, bytes_from(rank), name);
    CALL(MPI_Startall, (1, &both[1]), "");
    CALL(MPI_Waitall, (2, both, MPI_STATUSES_IGNORE), "");
    say("request_completed peer=%d bytes=%d request=r%d", previous, bytes_from(previous), name);
    say("request_completed peer=%d bytes=%d request=s%d", next, bytes_from(rank), name);
  }
  CALL(MPI_Wait, (&both[0], MPI_STATUS_IGNORE), "");  // it is not active
  for (int at = 0; at < 2; at++) CALL(MPI_Request_free, (&both[at]), "");
}

#define PERSIST(init, tag)                                                                                 \
  CALL(MPI_Recv_init, (in, 99, MPI_INT, previous, tag, world, &both[0]), "peer=%d tag=%d", previous, tag); \
  CALL(init, (out, rank + 1, MPI_INT, next, tag, world, &both[1]), "peer=%d bytes=%d", next,               \
       bytes_from(rank));                                                                                  \
  start_twice(both, tag)

void persistent_requests() {
  MPI_Request both[2];
  PERSIST(MPI_Send_init, 40);
  PERSIST(MPI_Bsend_init, 41);
  PERSIST(MPI_Ssend_init, 42);
  PERSIST(MPI_Rsend_init, 43);
}

#define UNPACK(...) __VA_ARGS__
#define COLLECTIVE(blocking, nonblocking, arguments, ...)       \
  CALL(blocking, arguments, __VA_ARGS__);                       \
  CALL(nonblocking, (UNPACK arguments, &request), __VA_ARGS__); \
  CALL(MPI_Wait, (&request, MPI_STATUS_IGNORE), "");            \
  say("request_completed peer=-1")

const int counts[] = {1, 2, 3}, places[] = {0, 16, 32};
const MPI_Datatype types[] = {MPI_CHAR, MPI_SHORT, MPI_INT};

void collectives() {
  const int own = rank + 1, owns[] = {own, own, own}, twos[] = {2, 2, 2};
  const MPI_Datatype own_types[] = {types[rank], types[rank], types[rank]}, none = MPI_DATATYPE_NULL;
  const bool is_root = rank == 1;
  COLLECTIVE(MPI_Barrier, MPI_Ibarrier, (world), "comm=world comm_size=3");
  COLLECTIVE(MPI_Bcast, MPI_Ibcast, (in, 5, MPI_DOUBLE, 1, world), "root=1 bytes=40");
  COLLECTIVE(MPI_Reduce, MPI_Ireduce, (out, in, 6, MPI_INT, MPI_SUM, 2, world), "root=2 bytes=24");
  COLLECTIVE(MPI_Allreduce, MPI_Iallreduce, (MPI_IN_PLACE, in, 7, MPI_INT, MPI_SUM, world), "bytes=28");
  COLLECTIVE(MPI_Scan, MPI_Iscan, (out, in, 8, MPI_INT, MPI_SUM, world), "bytes=32");
  COLLECTIVE(MPI_Exscan, MPI_Iexscan, (out, in, 9, MPI_INT, MPI_SUM, world), "bytes=36");
  COLLECTIVE(MPI_Reduce_scatter, MPI_Ireduce_scatter, (out, in, counts, MPI_INT, MPI_SUM, world), "bytes=24");
  COLLECTIVE(MPI_Reduce_scatter_block, MPI_Ireduce_scatter_block, (out, in, 3, MPI_INT, MPI_SUM, world),
             "bytes=36");
  // What MPI ignores is invalid here.
  COLLECTIVE(MPI_Gather, MPI_Igather,
             (is_root ? MPI_IN_PLACE : out, is_root ? 77 : 2, is_root ? none : MPI_INT, in, 2,
              is_root ? MPI_INT : none, 1, world),
             "root=1 bytes=8");
  COLLECTIVE(
      MPI_Gatherv, MPI_Igatherv,
      (is_root ? MPI_IN_PLACE : out, own, MPI_INT, in, is_root ? counts : nullptr, places, MPI_INT, 1, world),
      "root=1 bytes=%d", 4 * own);
  COLLECTIVE(MPI_Scatter, MPI_Iscatter, (out, 2, is_root ? MPI_INT : none, in, 2, MPI_INT, 1, world),
             "root=1 bytes=%d", is_root ? 24 : 8);
  COLLECTIVE(MPI_Scatterv, MPI_Iscatterv,
             (out, is_root ? counts : nullptr, places, MPI_INT, in, own, MPI_INT, 1, world),
             "root=1 bytes=%d", is_root ? 24 : 4 * own);
  COLLECTIVE(MPI_Allgather, MPI_Iallgather, (MPI_IN_PLACE, 0, none, in, 2, MPI_INT, world), "bytes=8");
  COLLECTIVE(MPI_Allgatherv, MPI_Iallgatherv, (out, own, MPI_INT, in, counts, places, MPI_INT, world),
             "bytes=%d", 4 * own);
  COLLECTIVE(MPI_Alltoall, MPI_Ialltoall, (out, 2, MPI_INT, in, 2, MPI_INT, world), "bytes=24");
  COLLECTIVE(MPI_Alltoallv, MPI_Ialltoallv, (out, counts, places, MPI_INT, in, owns, places, MPI_INT, world),
             "bytes=24");
  COLLECTIVE(MPI_Alltoallw, MPI_Ialltoallw, (out, counts, places, types, in, owns, places, own_types, world),
             "bytes=17");
  CALL(MPI_Alltoallv, (MPI_IN_PLACE, nullptr, nullptr, none, in, twos, places, MPI_INT, world), "bytes=24");

  // The second datatype may get the handle of the first.
  for (const int length : {3, 5}) {
    MPI_Datatype type;
    MPI_Type_vector(length, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    CALL(MPI_Bcast, (in, 2, type, 0, world), "bytes=%d", 8 * length);
    MPI_Type_free(&type);
  }
}

void use_and_free(MPI_Comm comm, const char* name) {
  if (comm == MPI_COMM_NULL) return;
  CALL(MPI_Barrier, (comm), "comm=%s", name);
  CALL(MPI_Comm_free, (&comm), "comm=%s", name);
}

#define CREATE(function, arguments)                                               \
  CALL(function, arguments, "comm=world new_comm=" #function " new_comm_size=3"); \
  use_and_free(made, #function)

void topologies() {
  MPI_Comm made, ring;
  const int three = 3, one = 1, ends[] = {1, 2, 3}, edges[] = {1, 2, 0};
  CREATE(MPI_Graph_create, (world, 3, ends, edges, 0, &made));
  CREATE(MPI_Dist_graph_create, (world, 1, &rank, &one, &next, &one, MPI_INFO_NULL, 0, &made));
  CALL(MPI_Dist_graph_create_adjacent, (world, 1, &previous, &one, 1, &next, &one, MPI_INFO_NULL, 0, &made),
       "new_comm=arrows");
  CALL(MPI_Neighbor_alltoall, (out, 3, MPI_INT, in, 3, MPI_INT, made), "comm=arrows bytes=12");
  use_and_free(made, "arrows");

  const int twos[] = {2, 2};
  const MPI_Aint offsets[] = {0, 16};
  const MPI_Datatype shorts[] = {MPI_SHORT, MPI_SHORT};
  CALL(MPI_Cart_create, (world, 1, &three, &one, 0, &ring), "new_comm=ring");
  COLLECTIVE(MPI_Neighbor_allgather, MPI_Ineighbor_allgather, (out, 2, MPI_INT, in, 2, MPI_INT, ring),
             "bytes=8");
  COLLECTIVE(MPI_Neighbor_allgatherv, MPI_Ineighbor_allgatherv,
             (out, 2, MPI_INT, in, twos, places, MPI_INT, ring), "bytes=8");
  COLLECTIVE(MPI_Neighbor_alltoall, MPI_Ineighbor_alltoall, (out, 2, MPI_INT, in, 2, MPI_INT, ring),
             "bytes=16");
  COLLECTIVE(MPI_Neighbor_alltoallv, MPI_Ineighbor_alltoallv,
             (out, twos, places, MPI_INT, in, twos, places, MPI_INT, ring), "bytes=16");
  COLLECTIVE(MPI_Neighbor_alltoallw, MPI_Ineighbor_alltoallw,
             (out, twos, offsets, shorts, in, twos, offsets, shorts, ring), "bytes=8");
  CALL(MPI_Cart_sub, (ring, &one, &made), "comm=ring new_comm=row");
  use_and_free(made, "row");
  use_and_free(ring, "ring");
}

void communicators() {
  MPI_Comm made;
  CREATE(MPI_Comm_dup, (world, &made));
  CREATE(MPI_Comm_dup_with_info, (world, MPI_INFO_NULL, &made));
  CREATE(MPI_Comm_split_type, (world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &made));
  CALL(MPI_Comm_idup, (world, &made, &request), "new_comm=later request=idup");
  CALL(MPI_Wait, (&request, MPI_STATUS_IGNORE), "");
  completed("world", -1, -1, 0, "idup");
  CALL(MPI_Comm_disconnect, (&made), "comm=later");

  MPI_Group everyone, pair;
  const int last_two[] = {1, 2};
  MPI_Comm_group(world, &everyone);
  MPI_Group_incl(everyone, 2, last_two, &pair);
  CALL(MPI_Comm_create, (world, pair, &made), "new_comm_size=%d", rank ? 2 : 0);
  use_and_free(made, "pair");
  if (rank) {
    CALL(MPI_Comm_create_group, (world, pair, 0, &made), "new_comm=group");
    use_and_free(made, "group");
  }
}

// One side has the world's ranks 2 and 0, in that order, and the other has rank 1.
void two_sides() {
  MPI_Comm side, both, merged;
  const bool is_alone = rank == 1;
  const char* name = is_alone ? "odd" : "even";
  CALL(MPI_Comm_split, (world, rank % 2, -rank, &side), "new_comm=%s new_comm_size=%d", name,
       is_alone ? 1 : 2);
  CALL(MPI_Bcast, (in, 1, MPI_INT, 0, side), "comm=%s root=%d", name, is_alone ? 1 : 2);
  CALL(MPI_Intercomm_create, (side, 0, world, is_alone ? 2 : 1, 9, &both), "new_comm=both new_comm_size=3");
  if (is_alone) CALL(MPI_Send, (out, 1, MPI_INT, 1, 0, both), "comm=both peer=0");
  if (rank == 0)
    CALL(MPI_Recv, (in, 1, MPI_INT, MPI_ANY_SOURCE, 0, both, MPI_STATUS_IGNORE), "comm=both peer=1");
  const int roots[] = {MPI_PROC_NULL, 0, MPI_ROOT};
  CALL(MPI_Bcast, (in, 2, MPI_INT, roots[rank], both), "comm=both root=%d bytes=%d", rank ? 2 : -1,
       rank ? 8 : 0);
  CALL(MPI_Gather, (out, 2, MPI_INT, in, 2, MPI_INT, roots[rank], both), "bytes=%d", is_alone ? 8 : 0);
  CALL(MPI_Intercomm_merge, (both, is_alone, &merged), "comm=both new_comm=merged");
  use_and_free(merged, "merged");
  use_and_free(both, "both");
  use_and_free(side, name);
}

void errors() {
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  say("MPI_Send result=%d", MPI_Send(out, 1, MPI_INT, 77, 0, world));
  say("MPI_Send result=%d", MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, world));
  say("MPI_Barrier result=%d", MPI_Barrier(MPI_COMM_NULL));
  say("MPI_Wait result=%d", MPI_Wait(nullptr, MPI_STATUS_IGNORE));
  say("MPI_Waitall result=%d", MPI_Waitall(-1, &request, MPI_STATUSES_IGNORE));
  CALL(MPI_Barrier, (world), "comm=world");
}

}  // namespace

int main(int argc, char** argv) {
  static char buffer[1 << 16];
  MPI_Init(&argc, &argv);
  open_account("MPI_Init");
  MPI_Buffer_attach(buffer, sizeof buffer);
  next = (rank + 1) % size;
  previous = (rank + size - 1) % size;
  for (const auto part : {sends, probes, completions, persistent_requests, collectives, topologies,
                          communicators, two_sides, errors})
    part();
  CALL(MPI_Finalize, (), "");
}
