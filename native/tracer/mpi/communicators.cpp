#include "tracer/mpi/communicators.h"

#include <map>
#include <numeric>

namespace rocprof_ts::mpi {
namespace {

// This lock is never held during a call into MPI.
Mutex mutex;

struct Seen {
  std::map<uint64_t, Members> members;  // by their hash
  std::map<uint64_t, uint64_t> counts;  // by origin and members
};

// An id that fits a double. It is never 0, which is the id of MPI_COMM_WORLD.
uint64_t id_from(uint64_t hash) { return std::max<uint64_t>(hash >> 11, 1); }

uint64_t child_id(const Communicator& parent, uint64_t sequence, const Members& members) {
  return id_from(mixed(mixed(members.hash, parent.id), sequence));
}

std::vector<int> world_ranks(Handle communicator, int (*group_of)(Handle, Handle*)) {
  const Handle world = predefined_communicator(abi.world);
  Handle group = 0, everyone = 0;
  int size = 0;
  group_of(communicator, &group);
  ask.Group_size(group, &size);
  std::vector<int> ranks(size_t(size), 0);
  std::iota(ranks.begin(), ranks.end(), 0);
  if (communicator != world) {
    ask.Comm_group(world, &everyone);
    ask.Group_translate_ranks(group, size, std::vector(ranks).data(), everyone, ranks.data());
    ask.Group_free(&everyone);
  }
  ask.Group_free(&group);
  // A spawned process is in another world.
  for (int& rank : ranks) rank = std::max(rank, -1);
  return ranks;
}

uint64_t hash_of(const std::vector<int>& ranks) {
  return std::accumulate(ranks.begin(), ranks.end(), uint64_t{0}, mixed);
}

const Members* members_of(Handle communicator) {
  int has_world = 0, has_two_sides = 0, rank = 0;
  ask.Initialized(&has_world);
  if (!has_world || communicator == predefined_communicator(abi.no_communicator)) return nullptr;
  ask.Comm_test_inter(communicator, &has_two_sides);
  ask.Comm_rank(communicator, &rank);
  const std::vector<int> local = world_ranks(communicator, ask.Comm_group);
  const std::vector<int> remote =
      has_two_sides ? world_ranks(communicator, ask.Comm_remote_group) : std::vector<int>{};
  const uint64_t hash = hash_of(local) + hash_of(remote);

  const std::lock_guard lock(mutex);
  Members& members = per_process<Seen>().members[hash];
  if (members.peers) return &members;
  const std::vector<int>& peers = has_two_sides ? remote : local;
  const auto peer_count = uint32_t(peers.size());
  int* kept = new int[peer_count];
  std::copy(peers.begin(), peers.end(), kept);
  members = {
      hash, int(local.size() + remote.size()), int(local.size()), rank, local[size_t(rank)], peer_count,
      kept};
  return &members;
}

uint64_t counted_id(uint64_t origin, const Members& members) {
  const uint64_t hash = mixed(members.hash, ~origin);
  return id_from(mixed(hash, per_process<Seen>().counts[hash]++));
}

}  // namespace

// The finalizer of SplitMix64.
uint64_t mixed(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0xff51afd7ed558ccd + 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
  return hash ^ hash >> 31;
}

int Communicator::out_degree() {
  if (neighbors >= 0) return neighbors;
  int topology = 0, count = 0, unused;
  ask.Topo_test(handle, &topology);
  if (topology == abi.cartesian)
    ask.Cartdim_get(handle, &count);
  else if (topology == abi.graph)
    ask.Graph_neighbors_count(handle, members->own_rank, &count);
  else
    ask.Dist_graph_neighbors_count(handle, &unused, &count, &unused);
  return neighbors = topology == abi.cartesian ? 2 * count : count;
}

Communicator* Communicators::add_child(Handle handle, const Communicator& parent, uint64_t sequence) {
  const Members* members = members_of(handle);
  if (!members) return nullptr;
  const std::lock_guard lock(mutex);
  return add(handle, child_id(parent, sequence, *members), members);
}

Communicator* Communicators::add_duplicate(Handle handle, const Communicator& parent, uint64_t sequence) {
  const std::lock_guard lock(mutex);
  return add(handle, child_id(parent, sequence, *parent.members), parent.members);
}

Communicator* Communicators::add_counted(Handle handle, uint64_t origin) {
  const Members* members = members_of(handle);
  if (!members) return nullptr;
  const std::lock_guard lock(mutex);
  return add(handle, counted_id(origin, *members), members);
}

// Adds a communicator at its first use: it is predefined, or was made by a function that we do not trace.
Communicator* Communicators::adopt(Handle handle) {
  const Members* members = members_of(handle);
  if (!members) return nullptr;
  const bool is_world = handle == predefined_communicator(abi.world);
  const std::lock_guard lock(mutex);
  if (Communicator* by_another_thread = find(handle)) return by_another_thread;
  return add(handle, is_world ? 0 : counted_id(0, *members), members);
}

Communicator* Communicators::add(Handle handle, uint64_t id, const Members* members) {
  std::atomic<Communicator*>& chain = chain_of(handle);
  Communicator* entry = find(handle);
  for (Communicator* it = chain; it && !entry; it = it->next) {
    if (!it->handle) entry = it;
  }
  if (!entry) chain = entry = new Communicator{{0}, chain, 0, nullptr, 0, 0};
  entry->id = id;
  entry->members = members;
  entry->collectives = 0;
  entry->neighbors = -1;
  entry->handle = handle;
  return entry;
}

void Communicators::forget(Handle handle, uint64_t id) {
  const std::lock_guard lock(mutex);
  Communicator* entry = find(handle);
  if (entry && entry->id == id) entry->handle = 0;
}

}  // namespace rocprof_ts::mpi
