// mpi_steps CASE*COUNT...: makes COUNT steps of each case as the only rank, and prints what one took. Under
// callgrind, each case gets a dump of its own.
#include <mpi.h>
#include <valgrind/callgrind.h>

#include <map>
#include <string>

#include "stopwatch.h"

namespace {

int out, in;

const std::map<std::string, void (*)()> kWorkloads = {
    {"allreduce", [] { MPI_Allreduce(&out, &in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); }},
    {"message",
     [] {
       MPI_Send(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
       MPI_Recv(&in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
     }},
    {"requests",
     [] {
       MPI_Request both[2];
       MPI_Irecv(&in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &both[0]);
       MPI_Isend(&out, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &both[1]);
       MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
     }},
};

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  for (int word = 1; word < argc; word++) {
    const std::string text = argv[word];
    const size_t star = text.find('*');
    const auto workload = kWorkloads.at(text.substr(0, star));
    const int count = std::stoi(text.substr(star + 1));
    workload();
    CALLGRIND_START_INSTRUMENTATION;
    const Stopwatch stopwatch(CLOCK_THREAD_CPUTIME_ID);
    for (int step = 0; step < count; step++) workload();
    const Times times = stopwatch.per(count);
    CALLGRIND_DUMP_STATS;
    CALLGRIND_STOP_INSTRUMENTATION;
    times.print();
  }
  return MPI_Finalize();
}
