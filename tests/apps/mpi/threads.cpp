// threads ROUNDS: in each of four threads at once, the rank sends itself ROUNDS messages of the thread's
// number of ints, with that number as their tag.
#include <thread>
#include <vector>

#include "account.h"

int main(int, char** argv) {
  int level;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
  REQUIRE(level == MPI_THREAD_MULTIPLE);
  std::vector<std::thread> threads;
  for (int number = 1; number <= 4; number++) {
    threads.emplace_back([=] {
      int out[4] = {}, in[4];
      MPI_Request both[2];
      for (int round = atoi(argv[1]); round > 0; round--) {
        MPI_Irecv(in, 4, MPI_INT, 0, number, MPI_COMM_WORLD, &both[0]);
        MPI_Isend(out, number, MPI_INT, 0, number, MPI_COMM_WORLD, &both[1]);
        MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  return MPI_Finalize();
}
