// What the program has started and not yet seen completed, by its handle.
#pragma once

#include "tracer/mpi/communicators.h"

namespace rocprof_ts::mpi {

struct Request {
  uint64_t comm;
  const Members* members;
  int peer, tag;
  uint64_t bytes;
  uint64_t number;  // 0 while a persistent one is not active
  bool receives, persists;
};

// A handle can stand for several requests: both MPIs return the same one for every send that is done at once,
// and another thread can be given a handle before its last user has told us. So the request that was stored
// in the same variable is meant, or else the thread's oldest, or else the oldest.
class Requests {
 public:
  // `variable` is the address of the program's MPI_Request, here and in `visit`. Returns the request's
  // number.
  uint64_t add(Word variable, const Request& request) {
    const LockIfConcurrent lock(mutex_);
    if (UNLIKELY(!spare_)) grow();
    Entry* entry = spare_;
    spare_ = entry->next;
    *entry = {nullptr, abi.handle_at(variable), variable, &this_thread_, request};
    append(entry);
    return entry->request.number = request.persists ? 0 : ++last_number_;
  }

  // Calls `use` with the request, if it is known, and forgets the request if `use` returns true.
  template <class Use>
  void visit(Handle handle, Word variable, Use use) {
    const LockIfConcurrent lock(mutex_);
    if (UNLIKELY(!chains_)) return;
    Chain& chain = chain_of(handle);
    Entry** link = &chain.first;
    if (UNLIKELY(!*link)) return;
    if (UNLIKELY((*link)->handle != handle || (*link)->variable != variable)) link = search(handle, variable);
    if (!link || !use((*link)->request)) return;
    Entry* entry = *link;
    *link = entry->next;
    if (!entry->next) chain.end = link;
    entry->next = spare_;
    spare_ = entry;
  }

  // Only within `visit`.
  uint64_t next_number() { return ++last_number_; }

 private:
  struct Entry {
    Entry* next;
    Handle handle;
    Word variable;
    const void* thread;
    Request request;
  };

  // Oldest first.
  struct Chain {
    Entry* first = nullptr;
    Entry** end = &first;
  };

  Chain& chain_of(Handle handle) { return chains_[hash_of_handle(handle) >> spare_bits_]; }
  void append(Entry* entry) {
    Chain& chain = chain_of(entry->handle);
    *chain.end = entry;
    chain.end = &entry->next;
  }
  [[gnu::noinline]] Entry** search(Handle handle, Word variable);
  RARE void grow();

  static inline THREAD_LOCAL char this_thread_ = 0;

  Mutex mutex_;
  Chain* chains_ = nullptr;
  int spare_bits_ = 32;  // of a hash, which do not choose the chain
  Entry* spare_ = nullptr;
  uint64_t last_number_ = 0;
};

inline Requests requests;
// The messages that a matching probe has found, and that are yet to be received.
inline Requests messages;

}  // namespace rocprof_ts::mpi
