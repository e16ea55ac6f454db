// many PROCESSES THREADS NAMES RANGES: each thread of each process makes so many ranges, under so many names.
#include <roctracer/roctx.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

int main(int, char** argv) {
  const long processes = atol(argv[1]), threads = atol(argv[2]), names = atol(argv[3]),
             ranges = atol(argv[4]);
  for (long process = 0; process < processes; process++) {
    if (fork() != 0) continue;
    std::vector<std::thread> running;
    for (long thread = 0; thread < threads; thread++) {
      running.emplace_back([&] {
        for (long range = 0; range < ranges; range++) {
          roctxRangePushA(("step " + std::to_string(range % names)).c_str());
          roctxRangePop();
        }
      });
    }
    for (std::thread& thread : running) thread.join();
    return 0;
  }
  for (int status; wait(&status) > 0;) {
    if (status != 0) return 1;
  }
}
