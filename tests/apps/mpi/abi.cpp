// Holds what the tracer assumes of an MPI against that library's own header. Ends with 0 if all of it is so.
#include "../../../native/tracer/mpi/abi.h"

#include <mpi.h>

#include <initializer_list>

#include "account.h"

using namespace rocprof_ts::mpi;

#ifdef OPEN_MPI
constexpr Abi known = kOpenMpi;
#else
constexpr Abi known = kMpich;
#endif

static_assert(MPI_SUCCESS == 0 && MPI_THREAD_MULTIPLE == 3 && sizeof(MPI_Count) == 8);
static_assert(MPI_PROC_NULL < 0 && MPI_ANY_SOURCE < 0 && MPI_ANY_TAG == -1 && MPI_UNDEFINED < 0);
static_assert(known.root == MPI_ROOT && known.cartesian == MPI_CART && known.graph == MPI_GRAPH);
static_assert(sizeof(Status) >= sizeof(MPI_Status) && alignof(Status) >= alignof(MPI_Status));

int main() {
  MPI_Init(nullptr, nullptr);
  for (const size_t bytes :
       {sizeof(MPI_Comm), sizeof(MPI_Datatype), sizeof(MPI_Group), sizeof(MPI_Request), sizeof(MPI_Message)})
    REQUIRE(bytes == known.handle_bytes);
  REQUIRE(known.status_bytes() == sizeof(MPI_Status));
  REQUIRE(known.status_ignore == Word(MPI_STATUS_IGNORE) && known.status_ignore == Word(MPI_STATUSES_IGNORE));
  REQUIRE(known.in_place == Word(MPI_IN_PLACE));
  REQUIRE(known.world == MPI_Comm_c2f(MPI_COMM_WORLD) &&
          known.no_communicator == MPI_Comm_c2f(MPI_COMM_NULL));

  constexpr MPI_Count kBytes = 0x500000007;
  MPI_Status statuses[2] = {};
  statuses[1].MPI_SOURCE = 11;
  statuses[1].MPI_TAG = 12;
  MPI_Status_set_elements_x(&statuses[1], MPI_BYTE, kBytes);
  const Received received = known.received_at(Word(statuses), 1);
  REQUIRE(received.source == 11 && received.tag == 12 && received.bytes == kBytes);
  MPI_Status_set_cancelled(&statuses[1], 1);
  REQUIRE(known.is_cancelled_at(Word(statuses), 1) && !known.is_cancelled_at(Word(statuses), 0));
  return MPI_Finalize();
}
