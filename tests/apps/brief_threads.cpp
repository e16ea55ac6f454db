// brief_threads THREADS MARKS: so many threads at once each make so many marks. The program prints the KiB of
// shared memory that it holds before they end, and waits until that has fallen to a tenth.
#include <pthread.h>
#include <roctracer/roctx.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

long shared_kib() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "RssShmem:";) continue;
  long kib = 0;
  status >> kib;
  return kib;
}

int main(int, char** argv) {
  std::vector<std::thread> threads(std::stoi(argv[1]));
  pthread_barrier_t all;
  pthread_barrier_init(&all, nullptr, threads.size());
  long peak = 0;
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      for (int mark = std::stoi(argv[2]); mark > 0; mark--) roctxMarkA("work");
      if (pthread_barrier_wait(&all) == PTHREAD_BARRIER_SERIAL_THREAD) peak = shared_kib();
      pthread_barrier_wait(&all);
    });
  }
  for (std::thread& thread : threads) thread.join();
  while (shared_kib() > peak / 10) usleep(1000);
  printf("%ld\n", peak);
  // A ring that gave its memory back takes records again.
  std::thread(roctxMarkA, "again").join();
}
