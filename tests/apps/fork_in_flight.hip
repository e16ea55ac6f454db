// Forks while a thread keeps kernels in flight. The children exec or leave at once. Prints its launches.
#include <hip/hip_runtime.h>
#include <sys/wait.h>

#include <atomic>
#include <thread>

#include "check.h"

extern "C" __global__ void work() {}

int main() {
  std::atomic<int> launches{0};
  std::atomic<bool> stop{false};
  std::thread launcher([&] {
    while (!stop) {
      work<<<1, 1>>>();
      if (++launches % 50 == 0) OK(hipDeviceSynchronize());
    }
  });
  while (launches == 0) usleep(100);
  for (int count = 0; count < 12; count++) {
    const pid_t child = fork();
    if (child == 0) {
      if (count % 2) execlp("true", "true", nullptr);
      _exit(0);
    }
    int status;
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
  }
  stop = true;
  launcher.join();
  OK(hipDeviceSynchronize());
  printf("%d\n", launches.load());
}
