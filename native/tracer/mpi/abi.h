// What differs between the two binary interfaces of MPI. tests/apps/mpi/abi.cpp holds it against the headers.
#pragma once

#include <cstdint>

namespace rocprof_ts::mpi {

// Every parameter of the functions that we trace is an integer or a pointer, and so takes one word.
using Word = uint64_t;
// A pointer in Open MPI, and an int in MPICH.
using Handle = uint64_t;

// What a status says of a message.
struct Received {
  int source, tag;
  uint64_t bytes;
};

struct OpenMpiStatus {
  int source, tag, error, cancelled;
  uint64_t bytes;
};

struct MpichStatus {
  uint32_t bytes_low, cancelled : 1, bytes_high : 31;
  int source, tag, error;
};

// Large enough for either library's status.
using Status = OpenMpiStatus;

// In both, the ranks and tags that stand for "none" and "any" are negative, and so is MPI_UNDEFINED.
struct Abi {
  bool is_open_mpi;
  Word handle_bytes, handle_mask, status_ignore, in_place;
  int root, cartesian, graph;
  // Open MPI's handles are addresses, so these are its numbers for Fortran, which it can convert.
  int world, no_communicator;

  Handle handle(Word argument) const { return argument & handle_mask; }
  uint64_t status_bytes() const { return is_open_mpi ? sizeof(OpenMpiStatus) : sizeof(MpichStatus); }

  Handle handle_at(Word array, int index = 0) const {
    return is_open_mpi ? reinterpret_cast<const uint64_t*>(array)[index]
                       : reinterpret_cast<const uint32_t*>(array)[index];
  }

  Received received_at(Word statuses, int index = 0) const {
    if (is_open_mpi) {
      const OpenMpiStatus& it = reinterpret_cast<const OpenMpiStatus*>(statuses)[index];
      return {it.source, it.tag, it.bytes};
    }
    const MpichStatus& it = reinterpret_cast<const MpichStatus*>(statuses)[index];
    return {it.source, it.tag, uint64_t{it.bytes_high} << 32 | it.bytes_low};
  }

  // Valid only for a completed request: MPICH's probes do not set this field.
  bool is_cancelled_at(Word statuses, int index) const {
    return is_open_mpi ? reinterpret_cast<const OpenMpiStatus*>(statuses)[index].cancelled
                       : reinterpret_cast<const MpichStatus*>(statuses)[index].cancelled;
  }
};

constexpr Abi kOpenMpi{true, 8, ~Word{0}, 0, 1, -4, 1, 2, 0, 2};
constexpr Abi kMpich{false, 4, UINT32_MAX, 1, ~Word{0}, -3, 2, 1, 0x44000000, 0x04000000};

}  // namespace rocprof_ts::mpi
