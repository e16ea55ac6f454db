#include "tracer/mpi/requests.h"

#include <utility>

namespace rocprof_ts::mpi {

Requests::Entry** Requests::search(Handle handle, Word variable) {
  // Bounds the search. A program that copies its handles never matches a variable, and would scan them all
  // each time.
  constexpr int kMostCandidates = 64;
  Entry **oldest = nullptr, **own = nullptr;
  int candidates = 0;
  for (Entry** link = &chain_of(handle).first; *link && candidates < kMostCandidates; link = &(*link)->next) {
    if ((*link)->handle != handle) continue;
    if ((*link)->variable == variable) return link;
    if (!oldest) oldest = link;
    if (!own && (*link)->thread == &this_thread_) own = link;
    candidates++;
  }
  return own ? own : oldest;
}

// Doubles the number of chains, and allocates one spare entry for every four of them.
void Requests::grow() {
  constexpr int kFirstPlaceBits = 8;
  const size_t old_count = chains_ ? size_t{1} << (32 - spare_bits_) : 0;
  spare_bits_ -= chains_ ? 1 : kFirstPlaceBits;
  const size_t count = size_t{1} << (32 - spare_bits_);
  Chain* old = std::exchange(chains_, new Chain[count]);
  for (size_t index = 0; index < old_count; index++) {
    for (Entry* entry = old[index].first; entry; entry = std::exchange(entry->next, nullptr)) append(entry);
  }
  delete[] old;
  Entry* fresh = new Entry[count / 4];
  for (size_t index = 0; index < count / 4; index++) fresh[index].next = std::exchange(spare_, &fresh[index]);
}

}  // namespace rocprof_ts::mpi
