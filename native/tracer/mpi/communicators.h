// The program's communicators. Each gets a number that all its ranks work out alike, without a message.
#pragma once

#include <vector>

#include "tracer/mpi/library.h"

namespace rocprof_ts::mpi {

// Communicators with the same members share one of these. It is never freed, as requests outlive
// communicators.
struct Members {
  uint64_t hash;  // the same on both sides of an intercommunicator
  int size;       // of both sides
  int local_size, own_rank, own_world_rank;
  // The world rank of each peer that a call can name. In an intercommunicator, the peers are the other side.
  uint32_t peer_count;
  const int* peers;

  int world_rank(int peer) const { return uint32_t(peer) < peer_count ? peers[peer] : -1; }
  bool has_two_sides() const { return size != local_size; }
};

struct Communicator {
  std::atomic<Handle> handle;  // 0 while this entry is spare
  Communicator* next;
  uint64_t id;
  const Members* members;
  uint64_t collectives;  // MPI lets only one thread at a time start one
  int neighbors;         // -1 until asked for

  // How many ranks it sends to in a neighborhood collective.
  int out_degree();
};

// Looking one up takes no lock. Every handle must be one that a call has just accepted or returned.
class Communicators {
 public:
  // Null in a program that uses only MPI's sessions, and so has no MPI_COMM_WORLD to number ranks by.
  Communicator* of(Handle handle) {
    Communicator* known = find(handle);
    return LIKELY(known) ? known : adopt(handle);
  }

  Communicator* find(Handle handle) {
    Communicator* it = chain_of(handle).load(std::memory_order_acquire);
    while (it && UNLIKELY(it->handle.load(std::memory_order_acquire) != handle)) it = it->next;
    return it;
  }

  // Adds a communicator that the collective number `sequence` of `parent` made. Null for MPI_COMM_NULL.
  Communicator* add_child(Handle handle, const Communicator& parent, uint64_t sequence);
  // The same for a duplicate, which MPI_Comm_idup may not have finished. So it asks MPI nothing.
  Communicator* add_duplicate(Handle handle, const Communicator& parent, uint64_t sequence);
  // Adds a communicator that no collective of a common parent made. Its id comes from counting those with the
  // same `origin` and members.
  Communicator* add_counted(Handle handle, uint64_t origin);

  // Another thread may have been given the handle again by now, so `id` tells which is meant.
  void forget(Handle handle, uint64_t id);

 private:
  static constexpr int kPlaceBits = 10;

  std::atomic<Communicator*>& chain_of(Handle handle) { return chains_[place_of(handle, kPlaceBits)]; }
  RARE Communicator* adopt(Handle handle);
  Communicator* add(Handle handle, uint64_t id, const Members* members);

  std::atomic<Communicator*> chains_[1 << kPlaceBits];
};
inline Communicators communicators;

uint64_t mixed(uint64_t hash, uint64_t value);

}  // namespace rocprof_ts::mpi
