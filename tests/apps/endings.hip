// Makes a copy and 20 kernels in the range "run", waits for them, and ends as its argument says.
#include <hip/hip_runtime.h>
#include <roctracer/roctx.h>
#include <signal.h>

#include <fstream>
#include <string>
#include <thread>

#include "check.h"

__global__ void waited_for() {}
__global__ void stuck() {}

static void* device;

static bool main_thread_sleeps() {
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status);
  return status[status.rfind(") ") + 2] == 'S';
}

static double cpu_seconds(pthread_t thread) {
  clockid_t clock;
  timespec time;
  OK(pthread_getcpuclockid(thread, &clock));
  OK(clock_gettime(clock, &time));
  return time.tv_sec + time.tv_nsec / 1e9;
}

// Prints "hanging" once it is inside a call that never returns, whether that sleeps or spins.
static void hang() {
  const auto block = [](hipStream_t, hipError_t, void*) {
    for (;;) pause();
  };
  OK(hipStreamAddCallback(nullptr, block, nullptr, 0));
  for (int round = 0; round < 2; round++) stuck<<<1, 1>>>();
  roctxRangePush("step");
  std::thread([main = pthread_self()] {
    const double before = cpu_seconds(main);
    for (int seen = 0; seen < 20 && cpu_seconds(main) < before + 0.2; usleep(2000))
      seen += main_thread_sleeps();
    puts("hanging");
  }).detach();
  OK(hipDeviceSynchronize());
}

// Until a signal's handler calls exit, which then has work to wait for.
static void work_for_ever() {
  signal(SIGUSR1, [](int) { exit(7); });
  atexit([] { OK(hipFree(device)); });
  for (;;) {
    waited_for<<<1, 1>>>();
    OK(hipDeviceSynchronize());
  }
}

int main(int, char** argv) {
  const std::string ending = argv[1];
  setvbuf(stdout, nullptr, _IOLBF, 0);
  if (ending == "exit in handler") signal(SIGUSR1, SIG_IGN);
  constexpr size_t kBytes = 1 << 20;
  void* host;
  roctxRangePush("run");
  roctxRangePush("allocate");
  OK(hipHostMalloc(&host, kBytes));
  OK(hipMalloc(&device, kBytes));
  roctxRangePop();
  OK(hipMemcpyAsync(device, host, kBytes, hipMemcpyHostToDevice, nullptr));
  for (int round = 0; round < 20; round++) waited_for<<<1, 1>>>();
  OK(hipStreamSynchronize(nullptr));

  if (ending == "SIGKILL") raise(SIGKILL);
  if (ending == "SIGSEGV") *static_cast<volatile int*>(nullptr) = 0;
  if (ending == "abort") abort();
  if (ending == "_exit") _exit(5);
  if (ending == "exec") execlp("sh", "sh", "-c", "exit 6", nullptr);
  if (ending == "hang") hang();
  if (ending == "exit in handler") work_for_ever();
  roctxRangePop();
}
