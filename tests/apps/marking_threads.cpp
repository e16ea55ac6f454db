// marking_threads THREADS [USER]: makes a mark, becomes that user, and has so many threads at once make one
// each.
#include <pthread.h>
#include <roctracer/roctx.h>

#include <thread>
#include <vector>

#include "check.h"

int main(int argc, char** argv) {
  roctxMarkA("main");
  if (argc > 2) OK(setuid(atoi(argv[2])));
  std::vector<std::thread> threads(atoi(argv[1]));
  pthread_barrier_t all;
  pthread_barrier_init(&all, nullptr, threads.size());
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      roctxMarkA("worker");
      pthread_barrier_wait(&all);
    });
  }
  for (std::thread& thread : threads) thread.join();
}
