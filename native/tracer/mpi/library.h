// The one MPI library that is traced, and what we ask it. No question makes it communicate.
#pragma once

#include "tracer/core/guest.h"
#include "tracer/core/mutex.h"
#include "tracer/discovery/dynamic_section.h"
#include "tracer/mpi/abi.h"

namespace rocprof_ts::mpi {

inline Abi abi;

// Each is the library's PMPI_ function of that name, so no other tool sees our calls. A Handle that one fills
// in must be 0 before, since MPICH writes only half of it.
struct Queries {
  int (*Initialized)(int*);
  int (*Query_thread)(int*);
  Handle (*Comm_f2c)(int);  // in Open MPI only
  int (*Comm_test_inter)(Handle, int*);
  int (*Comm_group)(Handle, Handle*);
  int (*Comm_remote_group)(Handle, Handle*);
  int (*Comm_rank)(Handle, int*);
  int (*Group_size)(Handle, int*);
  int (*Group_translate_ranks)(Handle, int, const int*, Handle, int*);
  int (*Group_free)(Handle*);
  int (*Type_size_x)(Handle, int64_t*);
  int (*Topo_test)(Handle, int*);
  int (*Cartdim_get)(Handle, int*);
  int (*Graph_neighbors_count)(Handle, int, int*);
  int (*Dist_graph_neighbors_count)(Handle, int*, int*, int*);
};
inline Queries ask;

// Sets `abi` and `ask`. False if the library's interface is none that we know.
bool recognize(const DynamicSection& library);

// `number` is Abi::world or Abi::no_communicator.
inline Handle predefined_communicator(int number) {
  return abi.is_open_mpi ? ask.Comm_f2c(number) : Handle(number);
}

// False once MPI has said that no two threads will call it at once.
inline bool is_concurrent = true;

class LockIfConcurrent {
 public:
  explicit LockIfConcurrent(Mutex& mutex) : held_(is_concurrent ? &mutex : nullptr) {
    if (UNLIKELY(held_)) held_->lock();
  }
  ~LockIfConcurrent() {
    if (UNLIKELY(held_)) held_->unlock();
  }

 private:
  Mutex* const held_;
};

// Use the high bits of the result, which are mixed best.
constexpr uint32_t hash_of_handle(Handle handle) { return uint32_t(handle) * 0x9e3779b1; }
// One of 2^bits places in a table of handles.
constexpr uint32_t place_of(Handle handle, int bits) { return hash_of_handle(handle) >> (32 - bits); }

// The sizes of the datatypes that were used last, each in one word with its handle.
class TypeSizes {
 public:
  // `type` must be one that a call has just accepted. With no elements, any is accepted.
  uint64_t bytes(int64_t count, Handle type) {
    const uint64_t entry = entry_of(type).load(std::memory_order_relaxed);
    if (LIKELY(entry >> kSizeBits == type)) return uint64_t(count) * uint16_t(entry);
    return count > 0 ? uint64_t(count) * look_up(type) : 0;
  }
  void forget(Handle type) { entry_of(type) = 0; }

 private:
  static constexpr int kSizeBits = 16, kPlaceBits = 8;

  std::atomic<uint64_t>& entry_of(Handle type) { return entries_[place_of(type, kPlaceBits)]; }
  RARE uint64_t look_up(Handle type);

  std::atomic<uint64_t> entries_[1 << kPlaceBits];
};
inline TypeSizes type_sizes;

}  // namespace rocprof_ts::mpi
